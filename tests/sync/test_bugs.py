"""A bug of Beacon's is not taken for bad data, so the rows come back once it is fixed."""

import pytest

from beacon.core.fs.layout import rejected_payloads_folder
from beacon.runtimes.base.recorder import Recorder
from beacon.runtimes.registry import RUNTIMES
from tests.support.claude import ClaudeSession
from tests.support.recordings import lay_recordings
from tests.support.spooling import hook_prompt, otlp_prompt
from tests.support.store import column, prompts, sync

BUGS = (AttributeError, KeyError, TypeError, ValueError)


def break_prompts(patched, bug, only=""):
    record = Recorder.prompt

    def broken(self, key, text, *more, **named):
        if only in text:
            raise bug(text)
        record(self, key, text, *more, **named)

    patched.setattr(Recorder, "prompt", broken)


@pytest.mark.parametrize("runtime", RUNTIMES, ids=lambda runtime: runtime.name)
def test_every_reader_fails_its_source_and_catches_up_later(home, monkeypatch, runtime):
    lay_recordings(home)
    with monkeypatch.context() as patched:
        break_prompts(patched, AttributeError)
        done = sync(runtime.name)
    assert done.problems
    assert done.reports[0].malformed_lines == 0
    assert not sync(runtime.name).problems
    assert column(f"SELECT count(prompt_text) FROM facts WHERE harness = '{runtime.harness}'")[0]


@pytest.mark.parametrize("bug", BUGS)
def test_the_message_names_the_bug_and_quotes_no_transcript(home, monkeypatch, bug):
    ClaudeSession(home, "fine").prompt("Fine.").save()
    session = ClaudeSession(home, "hit").prompt("First.").reply().save()
    sync()
    session.prompt("Private words.").reply().prompt("Last.").save()
    with monkeypatch.context() as patched:
        break_prompts(patched, bug, only="Private")
        [problem] = sync().problems
    assert f"{session.path}: a bug in Beacon raised {bug.__name__} at " in problem
    assert "Private" not in problem
    sync()
    assert prompts() == ["Fine.", "First.", "Last.", "Private words."]


def test_the_command_exits_with_1(home):
    ClaudeSession(home).prompt("Hello.").save()
    patch = "from beacon.runtimes.base.recorder import Recorder\ndel Recorder.prompt\n"
    folder = home.write("patch/sitecustomize.py", patch).parent
    done = home.run("sync", code=1, fork=False, env={"PYTHONPATH": str(folder)})
    assert "a bug in Beacon raised AttributeError" in done.stderr


@pytest.mark.parametrize("send", [hook_prompt, otlp_prompt])
def test_a_payload_that_meets_a_bug_is_kept(home, monkeypatch, send):
    send("s1", "Not lost.")
    with monkeypatch.context() as patched:
        break_prompts(patched, KeyError)
        assert "set aside" in sync().warnings[0]
    [kept] = rejected_payloads_folder().iterdir()
    kept.rename(kept.parent.parent / kept.name)
    sync()
    assert prompts() == ["Not lost."]
