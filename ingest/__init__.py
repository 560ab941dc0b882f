"""The one door into the store: whatever road an event came by, it is linked, redacted and cut here.

Markers are found before any text is changed, and text is redacted before it is cut, so a cut
neither loses a link nor leaves half a secret. This package reads no runtime's files.
"""
