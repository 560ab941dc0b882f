import subprocess
import sys

import pytest

PAYLOAD = b'{"session_id": "s", "prompt": "caf\xc3\xa9 \xff"}'


def hook(*args, payload=PAYLOAD):
    done = subprocess.run(["beacon-hook", *args], input=payload, capture_output=True, timeout=30)
    assert (done.returncode, done.stdout) == (0, b"")
    return done.stderr.decode()


def spooled(home):
    return list(home.beacon_folder.glob("spool/*"))


def test_a_payload_is_spooled_as_it_came_for_its_owner_alone(home):
    assert hook("codex") == ""
    (entry,) = spooled(home)
    assert entry.read_bytes() == b"beacon-spool 1 hooks codex\n" + PAYLOAD
    assert entry.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("args", [[], ["--help"], ["nobody"]])
def test_a_wrong_call_succeeds_and_names_the_right_one(home, args):
    assert "claude|codex|opencode|cline" in hook(*args)
    assert not spooled(home)


def test_empty_input_is_not_spooled(home):
    assert hook("claude", payload=b"\n") == ""
    assert not spooled(home)


def test_an_oversized_payload_names_the_limit(home):
    assert "32 MiB" in hook("claude", payload=b"x" * (33 << 20))
    assert not spooled(home)


def test_a_spool_that_cannot_be_made_does_not_fail_the_agent(home):
    home.write(".beacon", "a file in the way")
    assert "nothing was recorded" in hook("claude")


def test_input_that_is_never_closed_is_kept_and_not_waited_for(home):
    with subprocess.Popen(["beacon-hook", "claude"], stdin=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(PAYLOAD)
        assert process.wait(timeout=15) == 0
    assert spooled(home)[0].read_bytes().endswith(PAYLOAD)


def test_the_hook_loads_only_the_spool_and_built_in_modules():
    code = "import sys; s = {*sys.modules}; import beacon.cli.hook; print(*{*sys.modules} - s)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    packages = {"beacon", "beacon.cli", "beacon.core", "beacon.core.fs"}
    own = {"beacon.cli.hook", *(f"beacon.core.fs.{name}" for name in ("spool", "layout", "atomic"))}
    assert loaded - packages - {"select", "time", "__future__"} == own
