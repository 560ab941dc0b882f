"""Polling the runtimes' own stores, which are only ever opened for reading.

A poll reads what is new since its cursor, and moves the cursor only after the commit. So a poll
that is cut short at any moment loses nothing, and one that is repeated doubles nothing. A source
that cannot be read is reported and tried again, and holds up no other.
"""
