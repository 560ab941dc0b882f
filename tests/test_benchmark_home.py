"""`make bench` measures a copy of a real home's transcripts, and leaves that home alone."""

import pytest

from benchmarks import options
from benchmarks.suites import real
from benchmarks.workspace import BenchError


def test_only_transcripts_are_copied_and_the_copy_is_removed(tmp_path, monkeypatch):
    monkeypatch.setattr(real, "WORK", tmp_path)
    transcript = tmp_path / "home/.codex/sessions/rollout.jsonl"
    transcript.parent.mkdir(parents=True)
    transcript.write_text("{}\n")
    (tmp_path / "home/.codex/auth.json").write_text("{}")
    with real.copy_of_transcripts(tmp_path / "home") as copy:
        [copied] = [path for path in copy.rglob("*") if path.is_file()]
        assert copied == copy / ".codex/sessions/rollout.jsonl"
        copied.write_text("changed")
    assert transcript.read_text() == "{}\n"
    assert not copy.exists()


def test_a_home_without_transcripts_is_refused(tmp_path):
    with pytest.raises(BenchError, match="has none of"), real.copy_of_transcripts(tmp_path):
        pass


def test_the_suite_runs_only_when_a_home_is_given(tmp_path, capsys):
    assert "real" not in options.parse([]).suites + options.parse(["all"]).suites
    assert options.parse(["sync", "--home", str(tmp_path)]).suites == ["sync", "real"]
    with pytest.raises(SystemExit):
        options.parse(["real"])
    assert "give --home" in capsys.readouterr().err
