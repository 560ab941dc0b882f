"""Syncing and asking in this process, which is far quicker than the command."""

from contextlib import contextmanager

import duckdb

from beacon.runtimes.names import runtime_named
from beacon.service import run_round
from beacon.store import reading
from beacon.sync.targets import Target
from tests.support.clients import Client


def sync(runtime=None):
    return run_round([Target.of(runtime_named(runtime))] if runtime else None)


def rows(sql):
    with reading() as database:
        return database.run(sql)


def column(sql):
    return [row[0] for row in rows(sql)]


def prompts():
    return column("select prompt_text from events where action = 'prompt.submitted' order by 1")


def make_foreign(path):
    """Some other program's DuckDB file, in place of the one at `path`."""
    path.unlink()
    with duckdb.connect(path) as other:
        other.execute("CREATE TABLE recipes AS SELECT 1")


@contextmanager
def held_open(path, *, read_only=True):
    """As by a DuckDB shell in another terminal. Gives that process's id."""
    with Client(path, read_only=read_only) as client:
        yield client.pid
