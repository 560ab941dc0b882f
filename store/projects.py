"""Store what is known of each session's place, and give sessions and their events a project.

A session's `directory`, `root` and `remote` are its `Place`. Its `project_state` is NULL until its
folder has been looked at. A `local` session's project is then inferred from all the local places.
A `foreign` session ran on another machine, and keeps the project that it came with.
"""

import os
from collections.abc import Callable, Mapping

import msgspec

from ..core.model.event import Session
from ..core.projects.inference import Inference, Place
from .database import Database, Row

_NO_INFERENCE = Inference({})
_SAME_PLACE = " AND ".join(f"s.{c} IS NOT DISTINCT FROM given.{c}" for c in Place._fields)
_COLUMNS = (*Place._fields, "project", "repository", "new_root", "new_remote")
_GIVEN = f"""(SELECT row.* FROM (SELECT unnest(from_json(
    $rows, '{msgspec.json.encode([dict.fromkeys(_COLUMNS, "TEXT")]).decode()}'
)) AS row)) AS given"""


def project_columns(stored: Row | None, update: Session, directory: str | None) -> Row:
    """Return a session's columns about its project, after an update that leaves it in `directory`.

    Only another Beacon's update names a project. A new session gets a first guess, which is
    usually right, so that its events need not be written twice.
    """
    if update.project:
        columns = {"project": update.project, "repository": update.repository}
        return columns | {"root": None, "remote": None, "project_state": "foreign"}
    if not stored:
        name, repository = _NO_INFERENCE.project_of(Place(directory, None, update.repository))
        return {"project": name, "repository": repository, "remote": update.repository}
    columns = {name: stored[name] for name in ("project", "repository")}
    remote = stored["remote"] or update.repository
    is_news = (directory, remote) != (stored["directory"], stored["remote"])
    if is_news and stored["project_state"] != "foreign":
        columns |= {"remote": remote, "project_state": None}
    return columns


def unsettled_places(database: Database) -> dict[Place, bool]:
    """Return the places that have yet to be looked at, each with whether it is on this machine.

    A session that has no transcript here is on the host that its events name.
    """
    columns = "s.directory, root, remote"
    rows = database.run(
        f"""SELECT {columns}, bool_or(source_path IS NOT NULL)
        FROM internal.sessions AS s WHERE project_state IS NULL GROUP BY ALL"""
    )
    places = {Place(*row[:3]): row[3] for row in rows}
    if not all(is_local or not place.directory for place, is_local in places.items()):
        rows = database.run(
            f"""SELECT {columns}, bool_or(coalesce(host, $host) = $host)
            FROM internal.sessions AS s LEFT JOIN events USING (harness, session_id)
            WHERE project_state IS NULL AND source_path IS NULL GROUP BY ALL""",
            host=os.uname().nodename,
        )
        places |= {Place(*row[:3]): True for row in rows if row[3]}
    return places


def settle_places(database: Database, found: Mapping[Place, Place | None]) -> None:
    """Record what the disk says of each unsettled place. None stands for another machine's."""
    rows = [
        place._asdict()
        | (
            {"new_root": seen.root, "new_remote": seen.remote}
            if seen
            else {"project": _NO_INFERENCE.project_of(place).name, "new_remote": place.remote}
        )
        for place, seen in found.items()
    ]
    database.run(
        f"""UPDATE internal.sessions AS s SET root = new_root, remote = new_remote,
            project_state = CASE WHEN given.project IS NULL THEN 'local' ELSE 'foreign' END
        FROM {_GIVEN} WHERE project_state IS NULL AND {_SAME_PLACE}""",
        rows=msgspec.json.encode(rows).decode(),
    )
    _assign(database, "foreign", [row | {"repository": row["remote"]} for row in rows])


def follow_moved_remotes(database: Database, remotes: Mapping[str, str]) -> None:
    """Give each main worktree's sessions its current remote, if theirs has the same name."""
    rows = [{"root": root, "remote": remote} for root, remote in remotes.items()]
    database.run(
        f"""UPDATE internal.sessions AS s SET remote = given.remote FROM {_GIVEN}
        WHERE s.root = given.root AND s.remote <> given.remote
            AND lower(parse_filename(s.remote)) = lower(parse_filename(given.remote))""",
        rows=msgspec.json.encode(rows).decode(),
    )


def local_places(database: Database) -> dict[Place, int]:
    """Return the places on this machine in which sessions began, with how many did in each."""
    rows = database.run(
        """SELECT directory, root, remote, count(*) FROM internal.sessions
        WHERE project_state IS DISTINCT FROM 'foreign' GROUP BY ALL"""
    )
    return {Place(*row[:3]): row[3] for row in rows}


def infer_projects(database: Database) -> None:
    """Give each of this machine's sessions the project that all the known places lead to."""
    places = local_places(database)
    inference = Inference(places)
    rows = [
        place._asdict() | {"project": name, "repository": repository}
        for place in places
        for name, repository in [inference.project_of(place)]
    ]
    _assign(database, "local", rows)


def redact_places(database: Database, redact: Callable[[str], str]) -> None:
    for column in ("root", "remote"):
        for (text,) in database.run(f"SELECT DISTINCT {column} FROM internal.sessions"):
            if text and (clean := redact(text)) != text:
                database.run(
                    f"UPDATE internal.sessions SET {column} = $clean WHERE {column} = $text",
                    clean=clean,
                    text=text,
                )


def copy_to_incoming(database: Database) -> None:
    """Give each incoming event its session's project. This leaves its digest as it is."""
    database.run(
        """UPDATE incoming AS e
        SET project = s.project, repository = coalesce(s.repository, e.repository)
        FROM internal.sessions AS s
        WHERE e.harness = s.harness AND e.session_id = s.session_id AND s.project IS NOT NULL"""
    )


def copy_to_events(database: Database, session_ids: list[str]) -> None:
    """Copy these sessions' projects to their stored events.

    The events keep their revisions, so they are neither forwarded nor shown to the rules again.
    """
    sessions = """(
        FROM internal.sessions WHERE session_id IN (SELECT unnest($ids::VARCHAR[]))
    ) AS s"""
    moved = database.value(
        f"""UPDATE events AS e
        SET project = s.project, repository = coalesce(s.repository, e.repository) FROM {sessions}
        WHERE e.harness = s.harness AND e.session_id = s.session_id AND s.project IS NOT NULL
            AND (e.project, e.repository)
                IS DISTINCT FROM (s.project, coalesce(s.repository, e.repository))""",
        ids=session_ids,
    )
    if moved:
        database.run("UPDATE internal.store SET projects_revision = $r", r=database.next_revision())
    database.run(
        f"""UPDATE events AS e SET source_project = s.project, source_repository = s.repository
        FROM {sessions}
        WHERE source_harness = s.harness AND source_session_id = s.session_id
            AND source_project IS NULL""",
        ids=session_ids,
    )


def _assign(database: Database, state: str, rows: list[dict[str, str | None]]) -> None:
    """Write each place's project to its sessions in that state. A foreign one keeps its own."""
    changed = database.run(
        f"""UPDATE internal.sessions AS old
        SET project = new.project, repository = new.repository, revision = $revision + number
        FROM (
            SELECT harness, session_id, given.project, given.repository,
                row_number() OVER () AS number
            FROM internal.sessions AS s JOIN {_GIVEN} ON {_SAME_PLACE}
            WHERE project_state = $state AND ($state = 'local' OR s.project IS NULL)
                AND (s.project, s.repository) IS DISTINCT FROM (given.project, given.repository)
        ) AS new
        WHERE old.harness = new.harness AND old.session_id = new.session_id
        RETURNING session_id""",
        rows=msgspec.json.encode(rows).decode(),
        state=state,
        revision=database.revision,
    )
    database.revision += len(changed)
    if changed:
        copy_to_events(database, [session_id for (session_id,) in changed])
