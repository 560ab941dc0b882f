"""DuckDB gets a second thread only when it has the memory for one."""

from tests.support.claude import ClaudeSession


def has_two_threads(home):
    return "a second thread" in home.run("--verbose", "sync").stderr


def test_only_a_first_import_knows_that_all_rows_are_short(home):
    session = ClaudeSession(home, "a").prompt("Add coupons").reply().save()
    assert has_two_threads(home)
    session.prompt("Now test them").save()
    assert not has_two_threads(home)


def test_a_first_import_of_long_rows_keeps_to_one_thread(home):
    ClaudeSession(home, "a").prompt("Add coupons. " * 4000).save()
    assert not has_two_threads(home)
