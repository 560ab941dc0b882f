import pytest

from beacon.core.config.settings import load_config
from beacon.core.errors import BeaconError

HOOK = 'type = "webhook", url = "https://host/s3cret"'


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        ('type = "webhok"', 'type cannot be "webhok". Did you mean "webhook"?'),
        ('type = "slack"', "Choose from: command, desktop, file, webhook."),
        ("type = 3", "type: expected text, got a whole number"),
        ('path = "a"', '"type" is missing in alerts.sinks[1]. Add it. Choose from: command,'),
        ('type = "webhook"', 'the key "url" is missing'),
        (
            'type = "file", url = "s3cret"',
            "Choose from: digest, filter, group, min_severity, path,",
        ),
        (f"{HOOK}, header = {{}}", 'Did you mean "headers"?'),
        (f'{HOOK}, min_severity = "HIGH"', 'Did you mean "high"?'),
        (f'{HOOK}, format = "xml"', "Choose from: json, slack."),
        (f'{HOOK}, headers = "s3cret"', "headers: expected a table of keys, got text"),
        (f'{HOOK}, headers = {{"Key: s3cret" = ""}}', "must be one word"),
        (f'{HOOK}, headers = {{Key = "s3cret\\n"}}', "header Key must be one line"),
        ('type = "webhook", url = "host/s3cret"', "must start with http:// or https://"),
        ('type = "webhook", url = "https://host/s3cret "', "percent-encoded"),
        ('type = "webhook", url = "https://me:s3cret@host"', "Authorization header"),
        ('type = "webhook", url = "https:///s3cret"', "no valid host"),
        ('type = "webhook", url = "https://host:99999/s3cret"', "no valid host and port"),
        ('type = "webhook", url = "https://[1.2]/s3cret"', "no valid host"),
        ('type = "command", argv = "notify s3cret"', "argv: expected a list, got text"),
        ('type = "command", argv = []', "must start with the program"),
        ('type = "command", argv = ["s3cret\\u0000"]', "NUL"),
        (f"{HOOK}, rules = []", "rules must list ids or patterns"),
        (f'{HOOK}, rules = "a"', "rules: expected a list, got text"),
        (f'{HOOK}, group = "soon"', 'group: "soon" is not a duration'),
        ('type = "desktop", digest = "0s"', "digest must be longer than 0"),
        ('type = "file", path = "a", group = "5m", digest = "1d"', "not both"),
        (f"{HOOK}, filter = true", "config.toml:1: "),
        (f'{HOOK}, headers_env = "Key=s3cret"', "must be a variable's name"),
        (f'{HOOK}, headers_file = ""', "headers_file must name a file"),
        ('type = "file", path = ""', "must name a file"),
    ],
)
def test_a_mistake_in_a_sink_is_named_and_no_secret_is_quoted(home, keys, told):
    home.configure(f'alerts.sinks = [{{type = "desktop"}}, {{{keys}}}]')
    with pytest.raises(BeaconError) as raised:
        load_config()
    assert "alerts.sinks[1]" in str(raised.value)
    assert told in str(raised.value)
    assert "s3cret" not in str(raised.value)


def test_single_brackets_around_a_sink_are_explained(home):
    home.configure('[alerts.sinks]\ntype = "desktop"')
    with pytest.raises(BeaconError, match=r"Write \[\[alerts.sinks\]\]"):
        load_config()


@pytest.mark.parametrize("url", ["HTTP://a_b:80", "https://[::1]:8443/a?b=c@d", "http://a.b?c"])
def test_an_unusual_url_is_taken(home, url):
    home.configure(f'[[alerts.sinks]]\ntype = "webhook"\nurl = "{url}"')
    assert load_config().alerts.sinks[0].url == url
