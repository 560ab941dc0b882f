"""Defines the store's public tables and views over a fleet's files."""

from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

import duckdb

from ...core import log
from ...core.errors import BeaconError, reason
from ...core.fs.layout import fleet_cache_folder
from ...core.model.event import HANDOFF, USAGE
from ...core.model.ids import fingerprint
from ...core.model.links import CONTINUATION
from ...store.database import Database
from ...store.lineage import load_graph, rebuild_lineage, walk_over_public_sessions
from ...store.memory import raise_if_out_of_memory
from ...store.walks import define_walks
from .layout import KEYS, NEWEST_FIRST, NOT_FORWARDED, newest, scan, workspace
from .locations import open_location

Answer = TypeVar("Answer")
_MAX_ATTEMPTS = 10


def query_fleet(
    location: str, question: Callable[[Callable[[], AbstractContextManager[Database]]], Answer]
) -> Answer:
    """Call `question` with a function that opens the fleet, and return its answer.

    It is called again if a compaction removed a file in the meantime.
    """
    place = open_location(location)
    cache = fleet_cache_folder() / fingerprint(location)
    keys = list(place.sizes())
    for _ in range(_MAX_ATTEMPTS):
        if not keys:
            raise BeaconError(
                f"{location} holds none of Beacon's files. Give the `location` that the machines "
                "forward to, and see `beacon forward status` on one of them."
            )
        try:
            files = dict(zip(keys, place.fetch(keys, cache), strict=True))
            for merged_since in set(cache.rglob("*.parquet")) - set(files.values()):
                merged_since.unlink(missing_ok=True)
            return question(partial(_opened, location, files))
        except BeaconError:
            before, keys = keys, list(place.sizes())
            if set(before) <= set(keys):
                raise
            log.debug("some of the fleet's %d files have gone, so asking again", len(before))
    raise BeaconError(
        f"files keep disappearing from {location}. Try again when its compaction has ended."
    )


@contextmanager
def _opened(location: str, files: dict[str, Path]) -> Generator[Database]:
    database = workspace()
    with database.connection:
        try:
            with log.timed(f"opening {len(files)} of the fleet's files"):
                _define_views(database, files)
        except duckdb.Error as error:
            raise_if_out_of_memory(error, f"read {location}")
            raise BeaconError(
                f"cannot read {location}: {reason(error)}. Move any damaged file away."
            ) from None
        yield database


def _define_views(database: Database, files: dict[str, Path]) -> None:
    paths = {
        table: [path for key, path in files.items() if key.split("/")[1] == table] for table in KEYS
    }
    # Every question needs these two for lineage, and they are small, so they become tables.
    for table, view, more in (("sessions", "sessions", ""), ("links", "handoffs", ", host")):
        rows = newest(table, f"({_all_rows_sql(table, paths[table])})")
        database.run(
            f"""DROP VIEW {view};
            CREATE TABLE {view} AS
            SELECT {_public_columns(database, view)}{more} {rows} AND is_withdrawn IS NOT true"""
        )
    # An older release's files have no projects, and only the links that markers made.
    database.run(
        f"""UPDATE sessions SET project = directory WHERE project IS NULL;
        UPDATE handoffs SET evidence = 'marker', kind = '{CONTINUATION}', fidelity = 'observed'
        WHERE evidence IS NULL"""
    )
    alert_columns = _public_columns(database, "alerts")
    event_columns = _public_columns(database, "events")
    usage_columns = _public_columns(database, "usage")
    _define_lineage(database)
    _define_events(database, paths["events"], event_columns)
    _define_alerts(database, paths["alerts"], alert_columns)
    # The store's own `chains` and `chain_sessions` stay, since they read only public views.
    _define_usage(database, paths["costs"], usage_columns)


def _all_rows_sql(table: str, paths: list[Path]) -> str:
    """Return SQL for every row in the files. The empty table adds columns that old files lack."""
    empty = f"SELECT *, 0 AS file_index, 0 AS file_row_number FROM fleet.{table}"
    if not paths:
        return empty
    return f"SELECT *, file_index, file_row_number FROM {scan(paths)} UNION ALL BY NAME {empty}"


def _public_columns(database: Database, table: str) -> str:
    """Return a select list that casts each forwarded column back to its type in the store."""
    columns = [column for column in database.columns(table) if column.name not in NOT_FORWARDED]
    return ", ".join(f'"{c.name}"::{c.type} AS "{c.name}"' for c in columns)


def _define_lineage(database: Database) -> None:
    # The graph asks `events` when sessions began, which `sessions` can tell without a scan.
    database.run(
        """DROP TABLE events;
        CREATE VIEW events AS
        SELECT harness, session_id, started_at AS timestamp, NULL AS withdrawn FROM sessions;
        CREATE TABLE fleet.depths (harness VARCHAR, session_id VARCHAR, depth INTEGER)"""
    )
    walk_over_public_sessions(database)
    rebuild_lineage(database)
    database.insert(
        "fleet.depths",
        [
            {"harness": harness, "session_id": session_id, "depth": depth}
            for (harness, session_id), depth in load_graph(database).depths().items()
        ],
    )
    with_host = "SELECT l.*, host FROM {} AS l LEFT JOIN sessions USING (harness, session_id)"
    database.run(
        f"""CREATE TABLE with_host AS {with_host.format("lineage")};
        DROP VIEW lineage; ALTER TABLE with_host RENAME TO lineage"""
    )
    hosts = database.run("SELECT harness, session_id, host FROM sessions")
    define_walks(database, load_graph(database), {row[:2]: row[2] for row in hosts})


def _define_events(database: Database, paths: list[Path], columns: str) -> None:
    """Define `events` and `facts` with the newest row of each event.

    Ranking all rows would hold them all in memory, so only the few repeated ones are ranked.
    """
    database.run(
        f"""
        CREATE VIEW fleet.written AS {_all_rows_sql("events", paths)};
        CREATE VIEW fleet.outdated AS
        SELECT file_index, file_row_number FROM fleet.written
        WHERE hash(event_id) IN (
            SELECT hash(event_id) FROM fleet.written GROUP BY ALL HAVING count(*) > 1
        )
        QUALIFY row_number() OVER (PARTITION BY event_id ORDER BY {NEWEST_FIRST}) > 1;

        -- A machine knows only its own part of a chain.
        CREATE TABLE fleet.sources AS
        SELECT
            source_harness, source_session_id, target_harness AS harness,
            target_session_id AS session_id, '{HANDOFF}' AS action,
            s.session_id IS NOT NULL AS is_known, s.directory AS began_in, d.depth,
            s.project AS came_from, s.repository AS came_from_remote
        FROM handoffs
        LEFT JOIN sessions AS s ON s.harness = source_harness AND s.session_id = source_session_id
        LEFT JOIN fleet.depths AS d
            ON d.harness = target_harness AND d.session_id = target_session_id;

        CREATE OR REPLACE VIEW events AS SELECT {columns} FROM (
            SELECT w.* REPLACE (
                CASE WHEN is_known THEN true ELSE source_known END AS source_known,
                coalesce(began_in, source_directory) AS source_directory,
                coalesce(came_from, source_project) AS source_project,
                coalesce(came_from_remote, source_repository) AS source_repository,
                coalesce(depth, handoff_depth) AS handoff_depth,
                CASE WHEN action = '{HANDOFF}' THEN coalesce(evidence, 'marker') END AS evidence,
                CASE WHEN action = '{HANDOFF}' THEN coalesce(kind, '{CONTINUATION}') END AS kind,
                -- An event is not sent again when its session's project changes.
                coalesce(s.project, w.project) AS project,
                coalesce(s.repository, w.repository) AS repository
            )
            FROM fleet.written AS w
            ANTI JOIN fleet.outdated USING (file_index, file_row_number)
            LEFT JOIN fleet.sources
                USING (source_harness, source_session_id, harness, session_id, action)
            LEFT JOIN (SELECT harness, session_id, project, repository FROM sessions) AS s
                USING (harness, session_id)
        );
        CREATE OR REPLACE VIEW facts AS FROM events WHERE is_fact
        """
    )


def _define_usage(database: Database, paths: list[Path], columns: str) -> None:
    """Give each call the cost that its machine sent. An older release sent none."""
    costs = newest("costs", f"({_all_rows_sql('costs', paths)})")
    database.run(
        f"""CREATE OR REPLACE VIEW usage AS SELECT {columns} FROM (
            SELECT f.* REPLACE (coalesce(f.branch, s.branch) AS branch), c.cost_usd, c.cost_source
            FROM main.facts AS f
            LEFT JOIN ({costs}) AS c ON c.event_id::UUID = f.event_id
            LEFT JOIN main.sessions AS s ON s.harness = f.harness AND s.session_id = f.session_id
            WHERE f.action = '{USAGE}'
        )"""
    )


def _define_alerts(database: Database, paths: list[Path], columns: str) -> None:
    """Leave out the alerts that rest on a withdrawn event, which their machine has deleted."""
    rows = newest("alerts", f"({_all_rows_sql('alerts', paths)})")
    database.run(
        f"""
        CREATE VIEW fleet.raised AS SELECT {columns} FROM (
            SELECT a.* REPLACE (
                -- An older release's files have no status and no project.
                coalesce(status, 'open') AS status, coalesce(s.project, a.project) AS project
            )
            FROM ({rows}) AS a LEFT JOIN main.sessions AS s USING (harness, session_id)
        );
        CREATE OR REPLACE VIEW alerts AS FROM fleet.raised WHERE alert_id NOT IN (
            SELECT alert_id FROM (
                SELECT alert_id, unnest(event_ids) AS event_id FROM fleet.raised
                -- A threshold may still be reached without that event, so its machine decides.
                WHERE event_count IS NULL
            )
            SEMI JOIN (FROM events WHERE withdrawn IS NOT NULL) USING (event_id)
        )
        """
    )
