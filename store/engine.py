"""Load DuckDB's engine without the rest of its Python package.

The package takes four times as long to import as the engine does, and running SQL needs none of it.
The engine's module is not public, so pyproject.toml allows only the releases that were tested.
Relations are in the package, which `Database.connection` imports when it is first used.
"""

import _duckdb

connect = _duckdb.connect
Error = _duckdb.Error
BinderException = _duckdb.BinderException
CatalogException = _duckdb.CatalogException
InvalidInputException = _duckdb.InvalidInputException
