"""The pipeline that every event passes through before it is stored, whichever channel it came by.

`pipeline` finds handoff links (`links`), replaces secrets (`redaction`) and shortens long text
(`truncation`), in that order. So truncation neither loses a link nor leaves half a secret.

`payloads` turns a spooled hook or OTLP payload into events, and `otlp/` holds the receivers. This
package reads no runtime's files.
"""
