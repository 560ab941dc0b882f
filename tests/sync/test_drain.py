import json
import os
from pathlib import Path

import pytest

from beacon.core import spool
from tests.support.store import held_open, prompts, sync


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
    with held_open(home.store):
        home.run("sync", code=1)
    (name,) = spool.entries()
    modes = (
        os.stat(path).st_mode & 0o777
        for path in (spool.spool_folder(), Path(spool.spool_folder(), name))
    )
    assert tuple(modes) == (0o700, 0o600)
    assert home.json("status")["waiting_payloads"] == 1
    sync()
    assert (prompts(), spool.entries()) == (["patient"], [])


def test_a_full_spool_refuses_and_names_its_limit(monkeypatch):
    monkeypatch.setattr(spool, "MOST_ENTRIES", 1)
    put_prompt("fits")
    with pytest.raises(spool.SpoolFull, match="1 payloads"):
        put_prompt("does not")
