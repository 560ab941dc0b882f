"""What is stored before an upgrade has not been through the new release's patterns."""

import tarfile

import duckdb

from beacon.service.checks.store import check_store
from beacon.service.retention.redact import redact
from beacon.service.retention.restore import restore
from beacon.store.backups import back_up
from tests.support.claude import ClaudeSession
from tests.support.recordings import RECORDED
from tests.support.store import sync

SECRET = "ghp_" + "a1B2" * 9


def suggests_redact():
    return [check.status for check in check_store() if check.action == "beacon redact"] == ["warn"]


def test_doctor_suggests_redact_for_an_upgraded_or_restored_store_until_it_has_run(home):
    with tarfile.open(RECORDED.parent / "stores/format-1.tar.xz") as archive:
        (member,) = (each for each in archive if each.name.endswith("/beacon.duckdb"))
        old = home.write("old.duckdb", archive.extractfile(member).read())
    home.write(home.store, old.read_bytes()).chmod(0o600)
    assert suggests_redact()
    redact()
    assert not suggests_redact()
    back_up(home.path / "new.duckdb")
    restore(old)
    assert suggests_redact()
    restore(home.path / "new.duckdb")
    assert not suggests_redact()


def test_show_redacts_again_while_the_store_is_behind(home):
    session = ClaudeSession(home).prompt("Go.").reply().save()
    sync()
    assert not suggests_redact()
    with duckdb.connect(home.store) as older:
        older.execute("UPDATE events SET prompt_text = ? WHERE prompt_text = 'Go.'", [SECRET])
        older.execute("UPDATE internal.store SET patterns_version = 1")
    session.path.unlink()
    shown = home.run("show", session.id).stdout
    assert "[REDACTED]" in shown
    assert SECRET not in shown
