"""Adds and removes the links that the user asks for."""

from collections.abc import Mapping

from ...core.config.settings import load_config
from ...core.errors import BeaconError
from ...core.fs.layout import store_path
from ...core.model.event import SessionKey
from ...core.model.links import KINDS, Kind
from ...core.model.session_lookup import require_one
from ...runtimes.names import harness_name
from ...store import Database
from ...store.found_links import publish_links, settle_links
from ...store.lineage import load_graph
from ...store.link_records import LinkChoices, Pair
from ...store.round_lock import exclusive_writer
from ...store.sessions import session_titles


def set_link(source: str, target: str, kind: Kind | None) -> Pair:
    """Link the two sessions, or with no kind, remove their link. Later syncs keep the choice."""
    if not store_path().exists():
        raise BeaconError("no session is stored yet. Run `beacon sync` first.")
    with exclusive_writer(load_config()) as writer, writer.transaction() as database:
        pair = _to_link(database, source, target) if kind else _to_unlink(database, source, target)
        LinkChoices.load().choose(pair, kind)
        settle_links(database)
        publish_links(database)
    return pair


def _to_link(database: Database, source: str, target: str) -> Pair:
    rows = database.run("SELECT harness, session_id, title FROM sessions")
    titles = {(harness, session_id): title for harness, session_id, title in rows}
    # A link that was removed can be put back even if the store does not have its source.
    sources = dict.fromkeys(pair.source for pair in LinkChoices.load().unlinked) | titles
    pair = Pair(_session(source, sources), _session(target, titles))
    if pair.source not in titles and pair not in LinkChoices.load().unlinked:
        raise BeaconError(f"the store does not have the session {source}. Run `beacon sync` first.")
    if pair.source == pair.target:
        raise BeaconError(f"{source} and {target} are the same session. Name two different ones.")
    return pair


def _to_unlink(database: Database, source: str, target: str) -> Pair:
    graph = load_graph(database, KINDS)
    titles = dict.fromkeys(graph.sessions) | session_titles(database)
    pair = Pair(_session(source, titles), _session(target, titles))
    if pair.target in graph.children[pair.source] or pair in LinkChoices.load().unlinked:
        return pair
    advice = "`beacon handoff lineage` shows the links"
    if pair.source in graph.children[pair.target]:
        advice = "There is one the other way round, so give the earlier session first"
    raise BeaconError(f"there is no link from {source} to {target}. {advice}.")


def _session(wanted: str, titles: Mapping[SessionKey, str | None]) -> SessionKey:
    """Find the session with this id or prefix, which may come after a runtime and a slash."""
    runtime, slash, session_id = wanted.partition("/")
    if (runtime, session_id) in titles:
        return runtime, session_id
    if slash and (some := {k: t for k, t in titles.items() if k[0] == harness_name(runtime)}):
        return require_one(session_id, some)
    return require_one(wanted, titles, if_ids_are_equal="Write it as RUNTIME/ID")
