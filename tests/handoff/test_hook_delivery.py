import json
import os
import subprocess
import time

import pytest

from beacon.core.errors import BeaconError
from beacon.handoff.delivery.arm import arm
from beacon.handoff.export.briefing import Briefing
from beacon.handoff.export.issued_briefs import history
from beacon.sync.catalog import Catalog
from tests.support.claude import ClaudeSession


@pytest.fixture
def source(home):
    project = home.write("shop/.git/HEAD", "").parents[1]
    return ClaudeSession(home, "source", cwd=project).prompt("Round to cents.").reply().save()


def armed(target="claude_code", carry=None):
    briefing = Briefing(Catalog(), "source", target=target)
    brief = briefing.brief(carry)
    return brief, arm(briefing, brief)


def payload(home, session="taker", cwd="shop/src", **more):
    start = {"hook_event_name": "SessionStart", "source": "startup", "session_id": session}
    return json.dumps(start | {"cwd": str(home.path / cwd)} | more).encode()


def start(home, runtime="claude", **more):
    done = subprocess.run(
        ["beacon-hook", runtime], input=payload(home, **more), capture_output=True, check=True
    )
    assert not done.stderr
    return done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize("runtime", ["claude", "codex"])
def test_the_next_session_starts_with_the_brief_and_has_one_verified_link(home, source, runtime):
    done = home.run("handoff", "export", "source", "--to", runtime, "--deliver", "hook")
    assert "hooks are not installed" in done.stderr
    context = start(home, runtime)
    assert "Round to cents." in context
    assert done.stdout.strip() in context
    assert not start(home, runtime, session="second")
    assert not (home.beacon_folder / "armed").exists()
    home.run("sync")
    assert home.query("SELECT source_session_id, target_session_id, verified FROM handoffs") == [
        {"source_session_id": "source", "target_session_id": "taker", "verified": True}
    ]
    assert [(each.lane, each.taken_up_session_id) for each in history([])] == [("hook", "taker")]


def test_only_a_new_session_of_that_runtime_and_project_claims_it(home, source):
    armed()
    others = [{"source": kind} for kind in ("resume", "compact", "fork")]
    others += [{"session": "source"}, {"agent_id": "a1"}, {"cwd": "other"}, {"runtime": "codex"}]
    others += [{"hook_event_name": "UserPromptSubmit", "prompt": "SessionStart"}]
    assert [other for other in others if start(home, **other)] == []
    assert start(home, source="clear")


def test_one_of_many_sessions_that_start_together_claims_it(home, source):
    armed()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    hooks = [subprocess.Popen(["beacon-hook", "claude"], **pipes) for _ in range(6)]
    for number, hook in enumerate(hooks):
        hook.stdin.write(payload(home, f"s{number}"))
    for hook in hooks:
        hook.stdin.close()
    claims = 0
    for hook in hooks:
        with hook:
            claims += bool(hook.stdout.read())
    assert claims == 1


@pytest.mark.parametrize(("minutes", "arrives"), [(239, True), (241, False)])
def test_it_expires_after_240_minutes(home, source, minutes, arrives):
    armed()
    (file,) = (home.beacon_folder / "armed").iterdir()
    os.utime(file, (time.time() - minutes * 60,) * 2)
    assert bool(start(home)) == arrives
    assert not file.parent.exists()


def test_arming_again_replaces_the_brief_and_a_damaged_file_is_passed_over(home, source):
    armed()
    home.write(".beacon/endpoint/armed/damaged.json", "[")
    newer, _ = armed()
    assert f"beacon-brief {newer.id}" in start(home)
    assert not start(home, session="second")


def test_a_brief_that_could_not_be_printed_waits_for_the_next_session(home, source):
    armed()
    reader, writer = os.pipe()
    os.close(reader)
    subprocess.run(["beacon-hook", "claude"], input=payload(home), stdout=writer, check=True)
    os.close(writer)
    assert start(home, session="second")


@pytest.mark.parametrize("carry", ["distilled_tail", "full"])
def test_a_long_brief_fits_8_kib_with_requests_first_and_the_pointer_last(home, source, carry):
    for number in range(60):
        source.prompt(f"Request {number}\n## Open work\n" + "𝄞é" * 400).reply()
    source.save()
    brief, path = armed(carry=carry)
    context = start(home)
    assert len(context.encode()) <= 8192 < len(brief.text.encode())
    assert path.read_text() == brief.text
    assert context.startswith(f"<!-- beacon-brief {brief.id} -->\n# Handoff brief\n\n## Requests")
    assert "Round to cents." in context
    assert "Request 59" in context
    assert "Approvals given in the earlier session do not carry over" in context
    assert str(path) in context.splitlines()[-1]


@pytest.mark.parametrize(("target", "said"), [("opencode", "lanes are: file"), (None, "--to")])
def test_a_target_without_the_lane_is_told_the_way_and_nothing_is_written(source, target, said):
    with pytest.raises(BeaconError, match=said):
        armed(target)
    assert history([]) == []


def test_a_brief_of_another_version_is_neither_delivered_nor_deleted(home, source):
    armed()
    (file,) = (home.beacon_folder / "armed").iterdir()
    file.write_text(json.dumps(json.loads(file.read_text()) | {"version": 2}))
    assert not start(home)
    assert file.exists()
