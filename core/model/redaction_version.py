"""The version of the built-in secret patterns, apart from them so that it is cheap to import."""

PATTERNS_VERSION = 2
"""The first release's patterns are version 1.

Raise this once in a release whose patterns catch a secret that the last release's did not, so
that doctor suggests `beacon redact` for what is already stored. A change that only redacts less
needs no new version, because `beacon redact` cannot bring text back.
"""
