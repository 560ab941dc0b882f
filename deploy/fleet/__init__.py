"""The public views on Trino, over the Parquet files that a fleet's machines upload.

Creating them twice is the same as creating them once, and never writes or deletes a data file.
"""
