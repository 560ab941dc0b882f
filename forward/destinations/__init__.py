"""The destinations that take a stream of events. Each implements `forward/protocol.py`.

- `jsonl.py` appends to a rotated log file.
- `otlp.py` sends to an OTLP receiver. `otlp_logs.py` and `otlp_traces.py` build what it sends, and
  `otlp_export.py` makes the requests.

The Parquet destination is `forward/fleet/upload.py`.
"""
