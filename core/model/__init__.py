"""Defines the data that every package shares, and pure functions on it.

`event` has the event and the session, and `ids` their ids, which never change. `graph` and `marker`
describe handoffs, and the `*agent_beacon*` modules convert to and from that schema. The rest handle
JSON, times, text and prices.
"""
