"""Handles files, so that a crash or a second process never leaves one half written.

`layout` defines every path in Beacon's folder. `atomic` and `files` write, `locks` locks, `state`
keeps versioned JSON files, and `spool` queues live input. `textfile` reads what people write.
"""
