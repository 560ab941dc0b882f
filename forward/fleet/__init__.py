"""Keeps the rows of many machines as Parquet files, in a folder or on S3, and queries them.

A file never changes, and is seen whole or not at all. A machine writes only under its own
`machine=` folder. A row may be there many times, and the newest row of each key counts.

- `layout.py` defines the files' paths and columns.
- `locations.py` reads and writes a folder, and `bucket.py` and `aws.py` do so on S3.
- `upload.py` is the `parquet` destination, and `compaction.py` merges its small files.
- `downloads.py` and `file_rows.py` copy and read the files that a machine pulls.
- `views.py` and `queries.py` query the files with DuckDB, and `trino.py` does with Trino.
- `snapshot.py` copies their views into one DuckDB file.
"""
