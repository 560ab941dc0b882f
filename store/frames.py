"""Load the result of a query into Polars, through Arrow.

Polars takes 0.2 seconds to import, so import this module only where a frame is wanted.
"""

import polars as pl

from .database import Database


def read_frame(database: Database, sql: str) -> pl.DataFrame:
    """Run Beacon's own SQL, and return its rows with the types that Arrow gives them."""
    return pl.DataFrame(database.connection.sql(sql))
