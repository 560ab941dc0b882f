"""Sends the store's rows and alerts to other systems.

Rows go to the destinations in `[[forward]]`. Each destination has a checkpoint, which is the last
revision that it acknowledged. So it catches up after any outage, and gets a changed row again under
the same id. No destination is contacted while the store is open.

- `runner.py` brings one destination up to date, and `checkpoints.py` remembers how far it got.
- `protocol.py` says what a destination must do.
- `destinations/` has the JSONL and OTLP destinations.
- `fleet/` has the Parquet destination, and everything that reads a fleet's files.
- `headers.py` and `retry_after.py` serve both the OTLP destination and the webhook sink.
- `sinks/` sends alerts, through an outbox on disk and not through checkpoints. Unlike a row, an
  alert can overtake another, be refused alone, or wait for its group, so each has a file.
"""
