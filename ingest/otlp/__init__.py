"""OpenTelemetry's protocol: receivers that spool what agents send, and mappers that make it events.

A request is acknowledged only once it is on disk. `server` receives and `mapping` maps; neither is
imported here, so that a round does not load a web server.
"""
