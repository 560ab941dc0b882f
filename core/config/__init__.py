"""Reads `config.toml`. An unknown key or a wrong value is an error, and is never ignored.

`settings` has the tables, their defaults and `load_config`, and `destinations` has the tables for
sinks and forwarding. `validation` explains what is wrong with a file, and `lines` finds where.
"""
