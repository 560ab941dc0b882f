"""A fleet's rows as Parquet files, in a folder or on S3.

A file never changes, and is seen whole or not at all. A machine writes only under its own
`machine=`. A row may be there many times, and the newest of each key is the one that counts.
"""
