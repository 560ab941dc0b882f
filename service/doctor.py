"""Checks everything that capture depends on, and says how to fix each problem."""

import http.client
import json
import os
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

import msgspec

from ..core import log
from ..core.config.settings import Capture, load_config
from ..core.errors import BeaconError, reason
from ..core.fs import spool
from ..core.fs.layout import (
    beacon_home,
    config_path,
    rejected_payloads_folder,
    spool_folder,
    store_path,
)
from ..core.fs.locks import Busy
from ..core.model.decoding import Json, as_object
from ..core.model.times import now
from ..deploy.capture import inspection
from ..deploy.schedule import manage
from ..forward.sinks.outbox import waiting
from ..ingest.pipeline import Pipeline
from ..rules.library import load_installed
from ..runtimes.base.reader import Progress
from ..store import reading
from ..sync.cursors import last_synced, session_ids
from ..sync.extract import clean_items
from ..sync.jobs import ReadJob
from ..sync.status import is_collected, sources_and_cursors
from .forwarding import destination_statuses
from .round import found_targets, run_round

Outcome = Literal["ok", "warn", "fail"]

_SEVERITIES = {"ok": "info", "warn": "medium", "fail": "high"}
_STALE_AFTER = timedelta(days=1)
_SLOW_SPOOL_SECONDS = 600


class Check(msgspec.Struct):
    """The result of one check. If it found a problem, `action` says how to fix it."""

    name: str
    target: str
    status: Outcome
    message: str
    action: str | None = None
    evidence: str | None = None
    severity: str = ""

    def __post_init__(self) -> None:
        self.severity = _SEVERITIES[self.status]


class Diagnosis(msgspec.Struct):
    status: Outcome
    checks: list[Check]
    fixes: list[str]
    skipped: list[str]
    """The errors of the repairs that were tried and failed."""
    generated_at: datetime


def diagnose(*, fix: bool = False) -> Diagnosis:
    """Run every check. With `fix`, first make the repairs that Beacon can make by itself."""
    fixes: list[str] = []
    skipped: list[str] = []
    for repair in (_make_private, inspection.repair, _sync) if fix else ():
        try:
            fixes += repair()
        except (BeaconError, OSError) as error:
            log.failure("a repair failed", error)
            skipped.append(str(error))
    checks = [check for run in _CHECKS for check in _run_check(run)]
    worst: Outcome = max((check.status for check in checks), key=list(_SEVERITIES).index)
    return Diagnosis(worst, checks, fixes, skipped, now())


def server_health(port: int) -> Json | None:
    """Return the health report of Beacon's server on that local port, or None if none answers."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=2)
    try:
        connection.request("GET", "/healthz")
        health = as_object(json.loads(connection.getresponse().read(1 << 16)))
    except (OSError, ValueError, http.client.HTTPException):
        return None
    finally:
        connection.close()
    return health if "queue_depth" in health else None


def _run_check(run: Callable[[], Iterator[Check]]) -> Iterator[Check]:
    """Yield a function's checks, and turn an error into a check with that function's name."""
    name = run.__name__.strip("_")
    try:
        yield from run()
    except BeaconError as error:
        log.failure(f"the {name} check failed", error)
        # The message of a BeaconError already says what to do.
        outcome = "warn" if isinstance(error, Busy) else "fail"
        yield Check(name, str(beacon_home()), outcome, str(error), "Do as the message says.")
    except OSError as error:
        log.failure(f"the {name} check failed", error)
        yield Check(name, str(error.filename), "fail", reason(error), "Check its permissions.")


def _config() -> Iterator[Check]:
    config = load_config()
    yield Check(
        "config", str(config_path()), "ok", "valid" if config_path().exists() else "defaults"
    )
    if count := waiting(config.alerts.sinks):
        yield Check("sinks", "outbox", "warn", f"{count} alert(s) wait", "beacon alerts test")


def _forwarding() -> Iterator[Check]:
    try:
        destinations = load_config().forward
    except BeaconError:
        return  # The config check has already reported this.
    for each in destination_statuses(destinations):
        message = f"{each.lag:,} revisions behind, {each.set_aside} batch(es) set aside"
        if each.last_error or each.set_aside:
            message = f"{message}. {each.last_error or ''}".strip()
            yield Check("forward", each.name, "warn", message, "beacon forward test")
        else:
            yield Check("forward", each.name, "ok", message)


def _store() -> Iterator[Check]:
    path = str(store_path())
    if not os.path.lexists(path):
        yield Check("store", path, "warn", "not created yet", "beacon sync")
        return
    for exposed in _readable_by_others():
        yield Check("store", str(exposed), "fail", "others can read it", "beacon doctor --fix")
    with reading() as database:
        yield Check(
            "store", path, "ok", f"{database.value('SELECT count(*) FROM events'):,} events"
        )


def _spool() -> Iterator[Check]:
    names, folder = spool.entries(), spool_folder()
    if names and now().timestamp() - spool.received_at(names[0]) > _SLOW_SPOOL_SECONDS:
        yield Check("spool", folder, "warn", f"{len(names)} payload(s) wait", "beacon sync")
    if count := len(list(rejected_payloads_folder().glob("*"))):
        message = f"{count} payload(s) could not be mapped, and are not redacted"
        yield Check(
            "spool", str(rejected_payloads_folder()), "warn", message, "Delete that folder."
        )


def _rules() -> Iterator[Check]:
    library = load_installed()
    for warning in library.warnings:
        yield Check("rules", "rules", "warn", warning, "beacon rules lint")
    yield Check("rules", "rules", "ok", f"{len(library.enabled())} are on")


def _schedule() -> Iterator[Check]:
    survey, install = manage.status(), "beacon endpoint schedule install"
    for job in survey.jobs:
        program, target = job.command.program, job.scope.name if job.scope else "all"
        action = f"{install} --harness {target}" if job.scope else install
        if not job.command.program_exists():
            yield Check("schedule", target, "fail", f"{program} is gone", action)
        elif not job.active:
            yield Check("schedule", target, "warn", f"{job.scheduler} is not running it", action)
        else:
            yield Check("schedule", target, "ok", f"installed under {job.scheduler}")
    serves = any(part.kind == "service" and part.state != "absent" for part in inspection.inspect())
    if not survey.jobs and not serves:
        evidence = " ".join(survey.problems) or None
        yield Check("schedule", "all", "warn", "nothing syncs by itself", install, evidence)


def _capture() -> Iterator[Check]:
    """Check the hooks, plugins, settings and service that Beacon installed."""
    for part in inspection.inspect():
        target = part.harness or part.path
        if part.state == "broken":
            message = part.detail or "broken"
            yield Check(part.kind, target, "fail", message, "beacon doctor --fix", part.path)
        elif part.state == "installed":
            yield Check(part.kind, target, "ok", part.detail or "installed", evidence=part.path)


def _ports() -> Iterator[Check]:
    """Check that the server answers on the port to which the agents send OTLP."""
    if not (ports := inspection.installed_ports()):
        return
    target = f"127.0.0.1:{ports[1]}"
    if (health := server_health(ports[1])) is None:
        message = "the agents send OTLP there, and Beacon does not answer"
        action = "Run `beacon endpoint serve`, or `beacon endpoint install` for a service."
        yield Check("ports", target, "warn", message, action)
    elif error := health.get("last_error"):
        yield Check("ports", target, "warn", f"receiving, but {error}", "Do as the message says.")
    else:
        yield Check("ports", target, "ok", "Beacon answers")


def _readers() -> Iterator[Check]:
    """Try each runtime's reader on its newest file."""
    for target in found_targets():
        name, problems = target.runtime.name, list[str]()
        found = sources_and_cursors(target, problems)
        unknown_formats: set[str] = set()
        if found:
            job = ReadJob(
                max((source for source, _ in found), key=lambda s: s.modified), Progress()
            )
            for _ in clean_items(job, Pipeline(Capture())):
                pass
            problems += [job.problem] if job.problem else []
            unknown_formats = job.progress.drift
        unread = len(session_ids(each for each in found if not is_collected(*each)))
        synced = last_synced(target.runtime)
        if problems:
            yield Check("reader", name, "fail", problems[0], "Fix or remove that file.")
        elif unknown_formats:
            yield Check(
                "reader", name, "warn", f"format drift: {min(unknown_formats)}", "Upgrade Beacon."
            )
        elif unread and (not synced or now() - synced > _STALE_AFTER):
            action = f"beacon endpoint {name} sync"
            yield Check("reader", name, "warn", f"{unread} session(s) are not synced", action)
        else:
            yield Check("reader", name, "ok", f"{len(session_ids(found))} session(s)")


_CHECKS = (
    _config,
    _store,
    _spool,
    _rules,
    _schedule,
    _capture,
    _ports,
    _readers,
    _forwarding,
)


def _readable_by_others() -> list[Path]:
    paths = (store_path(), Path(spool_folder()))
    return [path for path in paths if path.exists() and path.stat().st_mode & 0o077]


def _make_private() -> list[str]:
    exposed = _readable_by_others()
    for path in exposed:
        path.chmod(path.stat().st_mode & 0o700)
    return [f"made {path} owner-only" for path in exposed]


def _sync() -> list[str]:
    count = run_round().events_emitted
    return [f"synced {count:,} events"] if count else []
