"""Read the runtimes' own files and the spool into the store.

A poll reads what is new since its cursor, and moves the cursor only after the commit. So a poll
that is interrupted at any moment loses nothing, and one that is repeated stores nothing twice. A
source that cannot be read is reported and tried again, and does not delay the others. The runtimes'
files are only ever opened for reading.

Start at `poll`, or at `drain` for the spool. Both hand `jobs` to `extract`, which runs in this
process or in `worker_pool`. `catalog`, `status` and `printing` read sessions without storing them.
"""
