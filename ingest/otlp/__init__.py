"""The OTLP receivers, which spool what agents send, and the code that turns it into events.

A request is acknowledged only once it is on disk. `server` receives and `mapping` maps. Neither is
imported here, so that a sync does not load a web server.
"""
