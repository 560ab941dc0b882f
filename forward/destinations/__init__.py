"""Keeping other systems in step with the store.

Each destination remembers the last revision that it acknowledged, so it catches up after any outage
and gets a changed record again under the same id. None is reached while the store is open.
"""
