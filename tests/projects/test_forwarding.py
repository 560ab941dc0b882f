"""Projects, and the evidence and kind of links, reach every destination."""

import json

import duckdb

from tests.forward.test_parquet import answers, forwarding, send
from tests.handoff.briefs import git
from tests.projects.repositories import SHOP, SHOP_URL, projects, repository, session
from tests.support.home import Home
from tests.support.server import serving
from tests.support.transcript import marker

LINKS = "SELECT evidence, kind, fidelity FROM handoffs"
ON_LINK = "SELECT evidence, kind, project, source_project FROM facts WHERE evidence IS NOT NULL"


def chain(home, url=SHOP_URL):
    root = repository(home.path / "shop", url)
    session(home, "source", root)
    session(home, "target", root, 1, marker("claude_code", "source"))
    return root


def test_a_hub_keeps_the_senders_project_whatever_its_own_disk_holds(home, tmp_path):
    sender = Home(tmp_path / "sender")
    root = chain(sender)
    sender.run("sync")
    git(root, "remote", "set-url", "origin", "git@github.com:hub/shop.git")
    session(home, "own", root)
    with serving(home) as hub:
        endpoint = f"http://127.0.0.1:{hub.http_port}"
        sender.configure(f'[[forward]]\ntype = "otlp"\nendpoint = "{endpoint}"\n')
        sender.run("forward", "run")
        hub.drained()
    home.run("sync")
    assert projects() == {"source": SHOP, "target": SHOP, "own": "github.com/hub/shop"}
    assert home.query(ON_LINK) == sender.query(ON_LINK) != []


def test_the_log_has_them_and_does_not_repeat_an_event_whose_project_changed(home):
    home.configure('[[forward]]\ntype = "jsonl"\npath = "out.jsonl"\n')
    root = repository(home.path / "shop")
    session(home, "source", root)
    send(home)
    git(root, "remote", "add", "origin", SHOP_URL)
    session(home, "target", root, 1, marker("claude_code", "source"))
    send(home)
    lines = list(map(json.loads, (home.beacon_folder / "out.jsonl").read_text().splitlines()))
    assert len(lines) == len(home.query("FROM events"))
    (link,) = (line for line in lines if "handoff" in line)
    assert link["repository"] == link["session"]["project"] == SHOP
    wanted = {"source_project": SHOP, "evidence": "marker", "kind": "continuation"}
    assert wanted.items() <= link["handoff"].items()


def test_the_fleet_gives_old_events_their_sessions_current_project(home, tmp_path):
    root = chain(forwarding(home, tmp_path / "lake"), None)
    send(home)
    git(root, "remote", "add", "origin", SHOP_URL)
    session(home, "third", root, 2)
    send(home)
    places = "SELECT DISTINCT project, repository FROM {}"
    found = answers(tmp_path / "lake", places.format("facts"), places.format("sessions"), ON_LINK)
    assert found == [[(SHOP, SHOP)], [(SHOP, SHOP)], [("marker", "continuation", SHOP, SHOP)]]


def rewrite(lake, table, columns):
    for path in lake.glob(f"v1/{table}/*/*/*.parquet"):
        source = f"read_parquet('{path}', hive_partitioning = false)"
        duckdb.sql(f"COPY (SELECT * {columns} FROM {source}) TO '{path}.new' (FORMAT parquet)")
        path.with_name(f"{path.name}.new").replace(path)


def test_files_without_the_columns_read_as_markers_in_folders(home, tmp_path):
    root = str(chain(forwarding(home, lake := tmp_path / "lake")))
    send(home)
    rewrite(lake, "events", "EXCLUDE (evidence, kind, project, repository, source_project)")
    rewrite(lake, "sessions", "EXCLUDE (project, repository)")
    rewrite(lake, "links", "EXCLUDE (evidence, kind, fidelity)")
    assert answers(lake, LINKS, ON_LINK, "SELECT max(depth) FROM lineage") == [
        [("marker", "continuation", "observed")],
        [("marker", "continuation", root, root)],
        [(1,)],
    ]


def test_the_fleets_lineage_follows_only_continuations(home, tmp_path):
    chain(forwarding(home, lake := tmp_path / "lake"))
    send(home)
    rewrite(lake, "links", "REPLACE ('paste' AS evidence, 'context' AS kind)")
    found = answers(lake, "SELECT kind FROM handoffs", "FROM lineage", "FROM ancestors('target')")
    assert found == [[("context",)], [], []]
