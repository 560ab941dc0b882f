"""A lack of memory is reported as that, and never as a fault of the store or of a backup."""

import pytest

from beacon.service.retention.redact import redact
from beacon.service.retention.restore import restore
from beacon.store import connection
from beacon.store.backups import back_up
from beacon.store.memory import OutOfMemory
from tests.support.claude import ClaudeSession
from tests.support.store import prompts, sync


@pytest.mark.parametrize(
    "command",
    [restore, back_up, lambda _: redact(), lambda _: sync()],
    ids=["restore", "backup", "redact", "sync"],
)
def test_a_lack_of_memory_blames_no_file_and_loses_nothing(home, monkeypatch, command):
    session = ClaudeSession(home).prompt("First").save()
    sync()
    back_up(backup := home.path / "backup.duckdb")
    session.prompt("Second").save()
    with monkeypatch.context() as patch:
        patch.setitem(connection._WRITER_SETTINGS, "memory_limit", "100KB")
        with pytest.raises(OutOfMemory, match=r"not enough memory to .* Nothing is lost"):
            command(backup)
    sync()
    assert sorted(prompts()) == ["First", "Second"]
