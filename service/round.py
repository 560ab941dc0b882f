"""Runs one round of capture.

A round drains the spool, polls the runtimes, pulls from other machines, reads the sessions that
links come from, runs the rules, sends alerts and forwards rows.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from ..core import log
from ..core.config.destinations import Forward
from ..core.config.settings import Config, load_config
from ..core.errors import BeaconError
from ..core.fs.files import remove_abandoned
from ..core.fs.layout import (
    has_moved,
    issued_briefs_folder,
    outbox_folder,
    pending_path,
    round_notes_path,
    state_folder,
    store_path,
)
from ..core.fs.state import CacheFile, load_state, save_state
from ..core.model.event import SessionKey
from ..core.model.prices import price_list_edition
from ..runtimes.registry import BY_HARNESS, RUNTIMES
from ..store.batch import discard_staged
from ..store.issued_briefs import remove_old_briefs
from ..store.round_lock import round_lock
from ..store.tombstone_backup import Forgotten
from ..store.writer import Writer
from ..sync.drain_spool import drain
from ..sync.poll import OnProgress, poll
from ..sync.targets import Report, Target
from .failed_rounds import recording_failure

if TYPE_CHECKING:
    from .pulling import Puller

_FORWARD_WAIT_SECONDS = 4


class Round(msgspec.Struct):
    """The result of one round."""

    reports: list[Report]
    """One report for each runtime that was asked for."""
    followed: list[Report] = []
    """Reports on the sessions in other runtimes that were read because a link leads to them."""
    spooled_events: int = 0
    alerts: int = 0
    notices: list[str] = []
    """Warnings about payloads and rules that were skipped, and sinks that did not answer."""
    pulled_events: int = 0

    @property
    def events_emitted(self) -> int:
        polled = sum(report.events_emitted for report in self.reports + self.followed)
        return polled + self.spooled_events + self.pulled_events

    @property
    def problems(self) -> list[str]:
        return [text for report in self.reports + self.followed for text in report.problems]

    @property
    def warnings(self) -> list[str]:
        reports = self.reports + self.followed
        return [text for report in reports for text in report.warnings] + self.notices


class _RoundCache(CacheFile, kw_only=True):
    """What a round needs from the store, kept in a file so that an idle round need not open it."""

    version: int = 1
    epoch: str = ""
    price_list: str = ""
    link_sources: list[SessionKey] = []
    links_state: str = ""
    infers_links: bool | None = None


def found_targets(roots: Mapping[str, Path] | None = None) -> list[Target]:
    """Return every runtime that has sessions on this machine, or had some at its last sync."""
    targets = (Target.of(runtime, (roots or {}).get(runtime.harness)) for runtime in RUNTIMES)
    return [target for target in targets if target.existing_places() or target.cursors.exists()]


def run_round(
    targets: Sequence[Target] | None = None,
    on_progress: OnProgress | None = None,
    *,
    forward_wait: float = _FORWARD_WAIT_SECONDS,
) -> Round:
    """Sync `targets`, or every runtime that is found."""
    targets = found_targets() if targets is None else targets
    return run_round_with(targets, on_progress, forward_wait=forward_wait)


def run_round_with(
    targets: Sequence[Target],
    on_progress: OnProgress | None = None,
    *,
    forward_wait: float = _FORWARD_WAIT_SECONDS,
    due: Callable[[Sequence[Forward]], list[Forward]] = list,
    puller: "Puller | None" = None,
) -> Round:
    """Do as `run_round` does, with the arguments that are not part of the public interface.

    `due` picks the destinations to send to. A process that runs many rounds keeps one `puller`.
    """
    with recording_failure(_in_usual_folders(targets), _found_names) as on_locked:
        config = load_config()
        if config.pull and not puller:
            from .pulling import Puller

            puller = Puller()
        steps = partial(_run_steps, config, on_locked, forward_wait, due, puller)
        if not puller:
            return steps(targets, on_progress)
        with puller.during_a_sync():
            done = steps(targets, on_progress)
            while puller.wait_for_more():
                _count_in(done, steps([], None))
            done.notices += puller.take_warnings()
        return done


def _count_in(done: Round, later: Round) -> None:
    """Add the results of a further round, which polled no runtime."""
    done.followed += [report for report in later.followed if report.events_emitted]
    done.spooled_events += later.spooled_events
    done.pulled_events += later.pulled_events
    done.alerts += later.alerts
    done.notices += [notice for notice in later.notices if notice not in done.notices]


def _in_usual_folders(targets: Sequence[Target]) -> list[str]:
    """Name the runtimes that count as synced. Reading some other folder does not count."""
    return [each.runtime.name for each in targets if each.root == Target.of(each.runtime).root]


def _found_names() -> list[str]:
    return _in_usual_folders(found_targets())


def _run_steps(
    config: Config,
    on_locked: Callable[[], None],
    forward_wait: float,
    due: Callable[[Sequence[Forward]], list[Forward]],
    puller: "Puller | None",
    targets: Sequence[Target],
    on_progress: OnProgress | None,
) -> Round:
    began = time.time()
    with round_lock():
        on_locked()
        with Writer(config) as writer:
            done = _ingest_and_run_rules(writer, config, targets, on_progress, puller)
        if config.alerts.sinks or outbox_folder().exists():
            from .alert_delivery import prepare_queues

            done.notices += prepare_queues(config.alerts.sinks)
    if config.alerts.sinks:
        from .alert_delivery import send_alerts

        with log.timed("sending alerts"):
            done.notices += send_alerts(config.alerts.sinks, began)
    if config.forward:
        from .forwarding import forward_all

        with log.timed("forwarding"):
            done.notices += forward_all(due(config.forward), wait=forward_wait)
    return done


def _ingest_and_run_rules(
    writer: Writer,
    config: Config,
    targets: Sequence[Target],
    on_progress: OnProgress | None,
    puller: "Puller | None",
) -> Round:
    """Do the steps of a round that write to the store. The caller must hold the round's lock."""
    cache_path = round_notes_path()
    discard_staged()
    remove_abandoned(state_folder())
    remove_abandoned(store_path().parent, f".{store_path().name}.")
    if has_moved():
        from ..store.old_copies import remove_free_copies

        remove_free_copies()
    cache = load_state(cache_path, _RoundCache)
    is_another_store = cache.epoch != writer.epoch()
    if is_another_store:
        cache = _RoundCache(epoch=writer.epoch())
    notices = _finish_interrupted_forget(writer, is_another_store)
    if puller:
        puller.begin(config)
    with log.timed("draining the spool"):
        drained = drain(writer, config.capture)
    with log.timed("polling the runtimes"):
        done = Round(poll(targets, writer, config.capture, on_progress))
    done.notices = notices + drained.warnings
    done.spooled_events = drained.events_emitted
    if puller:
        with log.timed("pulling"):
            done.pulled_events = puller.merge(writer, config)
    with log.timed("updating prices"):
        _update_prices(writer, cache, config)
    with log.timed("settling copies and projects"):
        _settle_sessions(writer)
    if pending_path().exists() and issued_briefs_folder().exists():
        from ..handoff.verify import verify_briefs

        with log.timed("verifying briefs"):
            verify_briefs(writer)
        remove_old_briefs(config.handoff.retention_days)
    with log.timed("following links"):
        done.followed = _follow_links(writer, cache, config, targets)
    if pending_path().exists():
        with log.timed("running the rules"):
            _run_rules(writer, config, targets, done)
        save_state(cache_path, cache)
        pending_path().unlink()
    return done


def _finish_interrupted_forget(writer: Writer, is_another_store: bool) -> list[str]:
    """Delete what the store still has of forgotten sessions, and return any warning.

    This is needed after a `forget` was interrupted, or an older store was put in place by hand.
    """
    forgotten = Forgotten.load()
    if forgotten.unfinished or (is_another_store and forgotten.sessions):
        from .retention.forget import finish_forgetting

        try:
            finish_forgetting(writer)
        except (BeaconError, OSError) as error:
            log.failure("an interrupted forget could not be finished", error)
            return [f"the text of forgotten sessions may still be on disk: {error}"]
    return []


def _run_rules(writer: Writer, config: Config, polled: Sequence[Target], done: Round) -> None:
    """Raise alerts for the new events, and queue them for the sinks."""
    from ..rules.alerting import raise_alerts
    from ..rules.library import load_installed
    from ..store.foreign_alerts import settle_foreign_alerts
    from .alert_queues import queue_new_alerts
    from .pull_progress import notifying_origins

    library = load_installed()
    done.notices += library.all_warnings()
    imported = [target.runtime.harness for target in polled if target.existing_places()]
    with writer.transaction() as database:
        before = database.revision
        settle_foreign_alerts(database, config.capture)
        done.alerts = raise_alerts(database, library, imported, notifying_origins(config.pull))
        queue_new_alerts(database, before, config.alerts.sinks)


def _settle_sessions(writer: Writer) -> None:
    """Mark the history that sessions copied from one another, and settle their projects.

    This runs only after a poll has ended, since half a fork looks like the parent of the whole.
    """
    if pending_path().exists():
        from ..store.copied_history import settle_copies
        from ..sync.projects import settle_projects

        with writer.transaction() as database:
            settle_copies(database)
            settle_projects(database)


def _update_prices(writer: Writer, cache: _RoundCache, config: Config) -> None:
    """Price the stored usage again if the price list has changed."""
    edition = price_list_edition(config.prices)
    if edition != cache.price_list:
        from ..store.pricing import reprice_models

        with writer.transaction() as database:
            reprice_models(database, config.prices)
        cache.price_list = edition


def _update_links(writer: Writer, cache: _RoundCache, config: Config) -> None:
    """Search the new rows for links, and update all that depends on the links."""
    from ..ingest.links.search import find_links
    from ..store.found_links import links_state, publish_links
    from ..store.lineage import update_link_columns, update_walks
    from ..store.source_history import update_source_histories

    cache.infers_links = config.capture.infer_links
    with writer.transaction() as database:
        with log.timed("searching for links"):
            find_links(database, infers=cache.infers_links)
        if has_changed := cache.links_state != links_state(database):
            with log.timed("updating the links' columns"):
                cache.link_sources = update_link_columns(database)
        update_source_histories(database)
        update_walks(database)
        if has_changed:
            publish_links(database)
            cache.links_state = links_state(database)


def _follow_links(
    writer: Writer, cache: _RoundCache, config: Config, polled: Sequence[Target]
) -> list[Report]:
    """Read the sessions that links come from, and so on up each chain, and keep them current."""
    reports: list[Report] = []
    covered = {target.runtime.harness for target in polled if target.root == target.runtime.root()}
    asked: set[SessionKey] = set()
    while True:
        if pending_path().exists() or cache.infers_links != config.capture.infer_links:
            _update_links(writer, cache, config)
        wanted: dict[str, set[str]] = {}
        for harness, session_id in set(cache.link_sources) - asked:
            if harness in BY_HARNESS and harness not in covered:
                wanted.setdefault(harness, set()).add(session_id)
        if not wanted or not config.capture.follow_links:
            return reports
        asked.update(cache.link_sources)
        targets = [Target.of(BY_HARNESS[name])._replace(only=ids) for name, ids in wanted.items()]
        reports += poll(targets, writer, config.capture)
        _settle_sessions(writer)
