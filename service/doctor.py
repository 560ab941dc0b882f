"""Checks everything that capture depends on, and says how to fix each problem."""

import http.client
import json
from collections.abc import Callable, Iterator
from datetime import datetime

import msgspec

from ..core import log
from ..core.config.settings import load_config
from ..core.errors import BeaconError, reason
from ..core.fs import spool
from ..core.fs.layout import (
    beacon_home,
    config_path,
    rejected_payloads_folder,
    spool_folder,
)
from ..core.fs.locks import Busy
from ..core.model.decoding import Json, as_object
from ..core.model.times import now
from ..deploy.capture import inspection
from ..deploy.capture.service import installed_services
from ..deploy.schedule import manage
from ..rules.library import load_installed
from .checks.capture import check_capture, check_exclude, check_variables
from .checks.check import SEVERITIES, Check, Outcome
from .checks.remote import check_remote
from .checks.sinks import check_sinks
from .checks.store import check_store, make_private
from .checks.syncs import check_readers, check_sync
from .forwarding import destination_statuses
from .pull_progress import pull_statuses
from .round import run_round

_SLOW_SPOOL_SECONDS = 600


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
    for repair in (make_private, inspection.repair, _sync) if fix else ():
        try:
            fixes += repair()
        except (BeaconError, OSError) as error:
            log.failure("a repair failed", error)
            skipped.append(str(error))
    checks = [check for run in _CHECKS for check in _run_check(run)]
    worst: Outcome = max((check.status for check in checks), key=list(SEVERITIES).index)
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
    name = run.__name__.removeprefix("check").strip("_")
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
    load_config()
    yield Check(
        "config", str(config_path()), "ok", "valid" if config_path().exists() else "defaults"
    )


def _forwarding() -> Iterator[Check]:
    try:
        statuses = destination_statuses(load_config().forward)
    except BeaconError:
        return  # The check of the config or of the store has already reported this.
    for each in statuses:
        message = f"{each.lag:,} revisions behind, {each.set_aside} batch(es) set aside"
        if each.last_error or each.warning or each.set_aside:
            message = f"{message}. {each.last_error or each.warning or ''}".strip()
            yield Check("forward", each.name, "warn", message, "beacon forward test")
        else:
            yield Check("forward", each.name, "ok", message)


def _pulling() -> Iterator[Check]:
    try:
        pulls = load_config().pull
    except BeaconError:
        return  # The config check has already reported this.
    for each in pull_statuses(pulls):
        if each.last_error or not each.is_checked:
            yield Check(
                "pull", each.location, "warn", each.last_error or each.summary, "beacon sync"
            )
        else:
            yield Check("pull", each.location, "ok", f"at the last sync, {each.summary}")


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
    for warning in library.all_warnings():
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
    if not survey.jobs and not installed_services():
        evidence = " ".join(survey.problems) or None
        yield Check("schedule", "all", "warn", "nothing syncs by itself", install, evidence)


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


_CHECKS = (
    _config,
    check_sinks,
    check_store,
    check_sync,
    _spool,
    _rules,
    _schedule,
    check_capture,
    check_variables,
    check_exclude,
    _ports,
    check_remote,
    check_readers,
    _forwarding,
    _pulling,
)


def _sync() -> list[str]:
    count = run_round().events_emitted
    return [f"synced {count:,} events"] if count else []
