import json
import os
import time
from pathlib import Path

import pytest

from beacon.core.fs import spool
from beacon.core.fs.layout import rejected_payloads_folder, spool_folder
from beacon.sync import drain_spool as drain
from tests.support.clients import no_copy_possible
from tests.support.store import column, held_open, prompts, sync


def put_prompt(text):
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": "/work"}
    spool.put("hooks claude", json.dumps(payload | {"prompt_id": text, "prompt": text}).encode())


def test_a_payload_that_cannot_be_mapped_is_set_aside_and_blocks_nothing(home):
    put_prompt("before")
    spool.put("hooks claude", b"\xff not json")
    spool.put("from the future", b"{}")
    put_prompt("after")
    assert home.run("sync").stderr.count("set aside") == 2
    assert prompts() == ["after", "before"]
    assert spool.entries() == []
    assert home.run("sync").stderr == ""


def test_payloads_wait_owner_only_while_the_store_is_held(home):
    sync()
    put_prompt("patient")
    with held_open(home.store), no_copy_possible(home):
        home.run("sync", code=1)
    (name,) = spool.entries()
    modes = (os.stat(path).st_mode & 0o777 for path in (spool_folder(), Path(spool_folder(), name)))
    assert tuple(modes) == (0o700, 0o600)
    assert home.json("status")["waiting_payloads"] == 1
    sync()
    assert (prompts(), spool.entries()) == (["patient"], [])


def test_a_full_spool_refuses_and_names_its_limit(monkeypatch):
    monkeypatch.setattr(spool, "MAX_ENTRIES", 1)
    put_prompt("fits")
    with pytest.raises(spool.SpoolFull, match="1 payloads"):
        put_prompt("does not")


def test_a_payload_that_cannot_be_read_just_now_stays_in_the_spool(tmp_path):
    put_prompt("patient")
    entry = Path(spool_folder(), *spool.entries())
    entry.symlink_to(entry.rename(tmp_path / "away").with_name("back"))
    assert "tries it again" in sync().warnings[0]
    (tmp_path / "away").rename(tmp_path / "back")
    sync()
    assert (prompts(), spool.entries()) == (["patient"], [])


def test_hook_calls_keep_their_order_when_workers_share_the_spool(monkeypatch):
    monkeypatch.setattr(drain, "_MIN_PARALLEL_BYTES", 0)
    for number in range(1, 7):
        call = {"hook_event_name": "PostToolUse", "session_id": "s", "tool_use_id": "same"}
        call |= {"tool_name": "Bash", "tool_input": {"command": "x" * number}}
        spool.put("hooks claude", json.dumps(call).encode())
    sync()
    assert column("SELECT command FROM events") == ["xxxxxx"]


def test_a_payload_is_kept_although_a_round_removes_its_half_written_file(monkeypatch):
    def sweep_first(aside, name):
        monkeypatch.setattr(os, "rename", rename)
        os.unlink(aside)
        rename(aside, name)

    rename = os.rename
    monkeypatch.setattr(os, "rename", sweep_first)
    put_prompt("kept")
    assert len(spool.entries()) == 1


def age(path, hours):
    os.utime(path, (0, time.time() - hours * 3600))


def test_a_torn_payload_is_deleted_a_week_after_it_was_set_aside():
    spool.put("hooks claude", b'{"prompt": "my password is')
    age(Path(spool_folder(), *spool.entries()), 1000)
    assert "deleted in 7 days" in sync().warnings[0]
    sync()
    (kept,) = rejected_payloads_folder().iterdir()
    age(kept, 7 * 24 - 1)
    sync()
    assert kept.exists()
    age(kept, 7 * 24 + 1)
    sync()
    assert not kept.exists()


@pytest.mark.parametrize("name", [".1-a-9.payload.{}.tmp", "1-a-9.{}.partial"])
def test_a_half_written_payload_expires_although_its_process_id_is_in_use(home, name):
    half = home.write(Path(spool_folder(), name.format(os.getpid())), "not redacted")
    put_prompt("waited long")
    age(Path(spool_folder(), *spool.entries()), 1000)
    sync()
    assert (half.exists(), prompts()) == (True, ["waited long"])
    age(half, 2)
    sync()
    assert not half.exists()
