"""Makes secrets to plant in a history. Each is random and was never valid."""

import string

from .text import Text


def fake_secrets(text: Text) -> list[tuple[str, str, str]]:
    """Return (kind, secret, the text around it with {} in its place)."""
    begin, end = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))
    return [
        ("aws_access_key", "AKIA" + text.token(16, string.ascii_uppercase + "234567"), "{}"),
        ("aws_secret_key", text.token(40), "AWS_SECRET_ACCESS_KEY={}"),
        ("github_token", "ghp_" + text.token(36), "{}"),
        ("anthropic_key", "sk-ant-api03-" + text.token(93) + "AA", "{}"),
        ("stripe_key", "sk_live_" + text.token(24), "{}"),
        ("slack_token", f"xoxb-{text.token(12, string.digits)}-{text.token(24)}", "{}"),
        ("bearer_token", text.token(40), "Authorization: Bearer {}"),
        ("url_password", text.token(18), "postgres://app:{}@db.example.test/app"),
        ("env_password", text.token(18), "DB_PASSWORD={}"),
        ("private_key", text.blob(48), f"{begin}\n{{}}\n{end}"),
    ]
