"""Sends alerts to the sinks in `[[alerts.sinks]]`.

An alert that `outbox.enqueue` has taken stays on disk until its sink accepts it or it is withdrawn,
so it arrives at least once. The outbox has its own copy, which outlasts a restore of the store.

- `queues.py` gives each sink a folder, and `outbox.py` keeps the alerts in it. Whoever adds alerts
  or folders must hold the round's lock.
- `batches.py` decides which alerts are due, and `folding.py` makes one message of several.
- `turn.py` sends one sink's messages in order, under that sink's own lock.
- `delivery.py` gives all sinks a turn, within a few seconds of a sync.
- `send.py` sends one message.
"""
