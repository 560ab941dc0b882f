"""The debug log says which records a reader skipped, and never what they held."""

from tests.runtimes.reading import new_session


def test_the_log_gives_the_place_and_the_reason_of_each_skipped_record(home):
    path = new_session(home, "claude").prompt("One").save().path
    expected = []
    for line, why in (
        (b"wombat\n", "it is not a JSON object"),
        (b'{"type": ["wombat"]}\n', "it has the wrong shape"),
        (b'{"type": "novel", "text": "wombat"}\n', "its type, or that of a part of it, is unknown"),
    ):
        expected.append(f"skipped a record at offset {path.stat().st_size} of {path}: {why}")
        path.write_bytes(path.read_bytes() + line)
    logged = home.run("--verbose", "sync").stderr
    assert [line for line in expected if line not in logged] == []
    assert "wombat" not in logged


def test_the_log_says_when_a_changed_file_is_read_again(home):
    path = new_session(home, "claude").prompt("One").save().path
    home.run("sync")
    path.write_bytes(path.read_bytes().replace(b"One", b"Other"))
    assert f"reading {path} again from its start" in home.run("--verbose", "sync").stderr
