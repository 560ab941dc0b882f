"""Anyone can type a marker, so lineage is asked about graphs of every shape."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from beacon.core.errors import BeaconError
from beacon.handoff.lineage.chains import chains
from beacon.handoff.lineage.drawing import as_mermaid, as_tree
from beacon.store import reading
from tests.support.claude import ClaudeSession
from tests.support.store import column, rows, sync
from tests.support.transcript import marker


def link(home, sources_of, first_day=0):
    """Write and sync a session for each key, each younger than the one before."""
    for number, (name, sources) in enumerate(sources_of.items()):
        start = datetime(2026, 6, 1, tzinfo=UTC) + timedelta(days=first_day, minutes=number)
        markers = " ".join(marker("claude", source) for source in sources)
        ClaudeSession(home, name, start=start).prompt(f"Go on {markers}").save()
    sync()


def lineage():
    return rows("select root_session_id, session_id, depth from lineage order by all")


def walk(macro, name):
    return rows(f"select session_id, depth from {macro}('{name}')")


def test_a_chain_has_its_root_at_depth_0_and_a_path_to_each_session(home):
    link(home, {"a": "", "b": "a", "c": "b", "alone": ""})
    assert lineage() == [("a", "a", 0), ("a", "b", 1), ("a", "c", 2)]
    assert column("select path from lineage where depth = 2") == [["a", "b", "c"]]
    assert walk("ancestors", "c") == [("b", 1), ("a", 2)]
    assert walk("descendants", "a") == [("b", 1), ("c", 2)]
    assert rows("select distinct collection_methods, verified from handoffs") == [(["poll"], False)]


def test_a_diamond_lists_each_session_once_at_its_least_depth(home):
    link(home, {"a": "", "b": "a", "c": "a", "d": "bc", "e": "ad"})
    assert lineage() == [("a", "a", 0), ("a", "b", 1), ("a", "c", 1), ("a", "d", 2), ("a", "e", 1)]
    assert walk("ancestors", "d") == [("b", 1), ("c", 1), ("a", 2)]


def test_a_session_with_several_roots_is_under_each_even_an_unknown_one(home):
    link(home, {"a": "", "b": "ax"})
    assert lineage() == [("a", "a", 0), ("a", "b", 1), ("x", "b", 1), ("x", "x", 0)]
    assert walk("descendants", "x") == [("b", 1)]


def test_the_root_of_a_cycle_is_its_oldest_session(home):
    link(home, {"c": "b", "a": "c", "b": "a"})
    assert lineage() == [("c", "a", 1), ("c", "b", 2), ("c", "c", 0)]
    assert walk("descendants", "a") == [("b", 1), ("c", 2)]


def test_a_cycle_that_something_leads_into_has_that_as_its_root(home):
    link(home, {"a": "b", "b": "az", "z": ""})
    assert lineage() == [("z", "a", 2), ("z", "b", 1), ("z", "z", 0)]


def test_the_root_moves_when_an_older_source_arrives(home):
    link(home, {"c": "b"})
    link(home, {"b": "a"}, first_day=-1)
    assert lineage() == [("a", "a", 0), ("a", "b", 1), ("a", "c", 2)]


def test_a_link_dates_from_its_first_claim(home):
    session = ClaudeSession(home).prompt(marker("codex", "x")).save()
    sync()
    session.wait(days=1).prompt(marker("codex", "x")).save()
    sync()
    assert column("select linked_at from handoffs") == [datetime(2026, 12, 1, 9)]


def test_an_id_may_be_a_prefix_but_never_gets_another_sessions_answer(home):
    link(home, {"root": "", "ab": ["root"], "abc-1": ["ab"], "xy-1": ["root"], "xy": []})
    assert walk("ancestors", "abc") == [("ab", 1), ("root", 2)]
    assert walk("ancestors", "ab") == [("root", 1)]
    for nothing in ("xy", "unheard-of", "%", "a_c"):
        assert walk("ancestors", nothing) == []
    for ambiguous in ("a", "x"):
        with pytest.raises(BeaconError, match="matches several sessions"):
            walk("ancestors", ambiguous)


@pytest.mark.slow
def test_paths_that_outgrow_the_writers_memory_do_not_stop_the_sync(home):
    link(home, {NAMES[n]: NAMES[n - 1 : n] or NAMES[200:400] for n in range(200)})
    assert rows("select count(*), max(len(path)) from lineage") == [(200 * 201, 201)]


NAMES = [f"s{number:035}" for number in range(1000)]
SHAPES = {
    "everyone to everyone": (dict.fromkeys(NAMES[:40], NAMES[:40]), 39, 1),
    "2**60 paths": (
        {NAMES[n]: NAMES[max(n // 2 * 2 - 2, 0) : n // 2 * 2] for n in range(122)},
        120,
        60,
    ),
    "chain of 1,000": ({NAMES[n]: NAMES[n - 1 : n] for n in range(1000)}, 999, 999),
}


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
def test_every_query_over_a_large_graph_ends_soon(home, shape):
    sources_of, reached, deepest = SHAPES[shape]
    link(home, sources_of)
    began = time.process_time()
    for macro, name in (("descendants", NAMES[0]), ("ancestors", max(sources_of))):
        assert rows(f"select count(*), max(depth) from {macro}('{name}')") == [(reached, deepest)]
    assert column("select max(depth) from lineage") == [deepest]
    with reading() as database:
        (chain,) = chains(database)
    assert len(as_tree([chain]).splitlines()) <= len(chain.links) + 2
    assert as_mermaid([chain]).count("-->") == len(chain.links)
    assert time.process_time() - began < 15
