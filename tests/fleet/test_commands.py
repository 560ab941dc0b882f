def test_a_password_in_the_url_is_refused_and_not_repeated(home):
    done = home.run("query", "--trino", "https://me:hunter2@127.0.0.1:1", "SELECT 1", code=1)
    assert "TRINO_PASSWORD" in done.stderr
    assert "hunter2" not in done.stderr


def test_init_wants_an_s3_location(home):
    done = home.run("fleet", "init", "--trino", "nowhere", "--location", "/lake", code=1)
    assert "s3://BUCKET/PREFIX" in done.stderr
