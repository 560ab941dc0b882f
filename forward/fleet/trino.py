"""Creates the fleet's views in Trino and queries them, through Trino's official client."""

import getpass
import os
import re
from collections.abc import Callable, Generator
from contextlib import contextmanager
from importlib import import_module, resources
from string import Template
from typing import Any
from urllib.parse import unquote, urlsplit

from ...core.errors import BeaconError
from ...store.queries.user_sql import QueryResult

_URL = re.compile(
    r"https?://(?:[^/:@\s]+@)?(?P<address>(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d{1,5})?)"
    r"(?:/(?P<catalog>[\w-]+)(?:/(?P<schema>\w+))?)?/?"
)
_LOCATION = re.compile(r"s3://[^/\s@?#]+(?:/[^?#\n]*)?")


def query(url: str, sql: str) -> QueryResult:
    with _connected(url) as (run, _):
        return run(sql.strip().removesuffix(";"))


def create_views(url: str, location: str) -> str:
    """Create the tables and views, and return the catalog and schema that hold them."""
    if not _LOCATION.fullmatch(location):
        raise BeaconError("--location is not an S3 URL. Give it as s3://BUCKET/PREFIX.")
    with _connected(url) as (run, schema):
        for name in ("trino_tables.sql", "trino_views.sql", "trino_chains.sql"):
            text = resources.files(__name__.rpartition(".")[0]).joinpath(name).read_text("utf-8")
            for statement in filter(str.strip, text.split(";\n")):
                quoted = location.rstrip("/").replace("'", "''")
                run(Template(statement).substitute(schema=schema, location=quoted))
        return schema.replace('"', "")


@contextmanager
def _connected(url: str) -> Generator[tuple[Callable[[str], QueryResult], str]]:
    """Connect, and yield a function that runs SQL together with the schema's quoted name."""
    found = _URL.fullmatch(url)
    if not found:
        # The URL is not repeated, since it may hold a password.
        raise BeaconError(
            "--trino is not of the form http[s]://[USER@]HOST[:PORT][/CATALOG[/SCHEMA]]. "
            "A password goes in TRINO_PASSWORD."
        )
    try:
        trino: Any = import_module("trino")
    except ImportError:
        raise BeaconError(
            "Trino's client is not installed. In Beacon's clone, run: pip install '.[fleet]'"
        ) from None
    catalog, schema = found["catalog"] or "hive", found["schema"] or "beacon"
    address, password = found["address"], os.environ.get("TRINO_PASSWORD")
    if password and not url.startswith("https:"):
        raise BeaconError("TRINO_PASSWORD would be sent in the clear. Use https://, or unset it.")
    try:
        parts = urlsplit(url)
        user = unquote(parts.username or getpass.getuser())
        with trino.dbapi.connect(
            f"{parts.scheme}://{address}",
            user=user,
            auth=trino.auth.BasicAuthentication(user, password) if password else None,
            catalog=catalog,
            schema=schema,
            source="beacon",
            timezone="UTC",
        ) as connection:

            def run(sql: str) -> QueryResult:
                cursor = connection.cursor().execute(sql)
                rows = [tuple(row) for row in cursor.fetchall()]
                return QueryResult([column[0] for column in cursor.description or ()], rows)

            yield run, f'"{catalog}"."{schema}"'
    except trino.exceptions.TrinoQueryError as error:
        raise BeaconError(
            f"Trino at {address} refused the query: {error.message[:1000]}\n"
            "`beacon fleet init` creates the views. docs/guides/fleet.md has the catalog settings."
        ) from None
    except (trino.exceptions.Error, trino.exceptions.HttpError, OSError, ValueError) as error:
        raise BeaconError(
            f"no answer from Trino at {address}: {str(error)[:300]}. "
            "Check the URL and TRINO_PASSWORD, and that the coordinator is running."
        ) from None
