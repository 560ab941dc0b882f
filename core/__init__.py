"""What every other package shares: the event, its ids, the runtime table, config and paths.

Nothing here opens the store or a runtime's files. The package imports none of its modules, so
that a command pays only for those it uses.
"""
