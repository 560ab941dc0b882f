"""Control over one's data: forgetting, pruning, redacting again, and restoring a backup.

Each takes the round's lock, so capture waits or spools meanwhile and loses nothing. One that is cut
short leaves the store whole, and finishes when it is run again.
"""
