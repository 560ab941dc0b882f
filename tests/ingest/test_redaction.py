import json

import pytest

from beacon.core.config.settings import Capture
from beacon.ingest.pipeline import Pipeline
from beacon.runtimes.base.recorder import Context, Recorder
from beacon.runtimes.base.tools import tool_call
from beacon.service import run_round
from beacon.store import reading
from tests.support.claude import ClaudeSession

S = "q7Zp2Lm9Xw4Rt8Vb1Nc6Hy3Kd5Fg0JsA"
KEY_EDGE = "-----{} OPENSSH PRIVATE KEY-----"
BEGIN, END = KEY_EDGE.format("BEGIN"), KEY_EDGE.format("END")

# Each @ is a secret, which must become [REDACTED] while all else stays.
SECRETS = [
    "token=@",
    "export DB_PASSWORD=@ && make",
    "API_KEY=@; curl example.test",
    "TOKEN=@;curl example.test",
    'password = "@"',
    "client_secret: '@'",
    '{"apiKey":"@","user":"ann"}',
    '{\\"access_token\\": \\"@\\"}',
    "config['passphrase'] = '@'",
    "https://example.test/?access_token=@&page=2",
    "deploy --token @ --fast",
    "deploy --api-key=@",
    "aws configure set aws_secret_access_key @",
    "curl -H 'Authorization: Bearer @' example.test",
    "Authorization: Basic @",
    "sent with bearer @ twice",
    "curl -u ann:@ example.test",
    "curl -s --user 'ann:@' example.test",
    "./check 'DB_PASSWORD=@'",
    "connect(password=@)",
    f"{BEGIN}\n@\n{END}",
    f"{BEGIN}\n@\nand then some words",
    "GITHUB_TOKEN=ghp_@",
    "first\\nsk-@",
    "token=@ and later a bare @.",
    *(
        f"use {prefix}@ now"
        for prefix in """sk- ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxb- xoxp- xapp- sk_live_
        rk_test_ whsec_ AIza ya29. npm_ hf_ hvs. gsk_ pplx- r8_ xai- lsv2_ pcsk_ dop_v1_ pypi-
        shpat_ lin_api_ dp.pt. bcn_""".split()  # noqa: SIM905
    ),
]
SHAPED = {
    f"\x1b[31msk-{S}": "sk-[REDACTED]",
    f"DB_\x1b[31mPASSWORD\x1b[m={S}": "DB_PASSWORD=[REDACTED]",
    f"postgres://app:{S}@db.test/app": "postgres://app:[REDACTED]@db.test/app",
    "redis://:p@ss@cache.test": "redis://:[REDACTED]@cache.test",
    'password="correct horse battery"': 'password="[REDACTED]"',
    'MNEMONIC="oak pear fig elm ash yew"': 'MNEMONIC="[REDACTED]"',
    "password=a;b$c!d": "password=[REDACTED]",
    "password: 123456": "password: [REDACTED]",
    f"Cookie: sid={S}; theme=dark\nHost: x": "Cookie: [REDACTED]\nHost: x",
    f"curl -b 'sid={S}' example.test": "curl -b '[REDACTED]' example.test",
    f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjMifQ.{S}": "[REDACTED]",
    f"AKIAABCDEFGHIJKLMNOP,{S}abcd1234": "AKIA[REDACTED],[REDACTED]",
    f"ASIAABCDEFGHIJKLMNOP\n{S}abcd1234\n": "ASIA[REDACTED]\n[REDACTED]\n",
    f"{S}\n{S}\n{END}": f"[REDACTED]\n{END}",
    "dapi" + "0123456789abcdef" * 2: "dapi[REDACTED]",
    f"SG.{S}.{S}": "SG.[REDACTED]",
    f"café token={S} 日本語": "café token=[REDACTED] 日本語",
}
HARMLESS = [
    "max_tokens=4096 input_tokens: 12 token: 15",
    "TOKEN=$(vault read token)",
    "curl -H 'Authorization: Bearer $API_TOKEN' example.test",
    "password=${DB_PASSWORD}",
    "def login(password: str) -> None:",
    "token = issue_token(user)",
    "if token == other:",
    "use Bearer authentication here",
    "git checkout task-management-dashboard-redesign",
    "npm_config_registry and hf_hub_download",
    "https://example.test:8080/a@b",
    "token=[REDACTED] ghp_[REDACTED] GITHUB_TOKEN=ghp_[REDACTED]",
    'echo "password: " and "more"',
    "gh auth login --with-token < file",
]


@pytest.fixture(scope="module")
def stored():
    """What the pipeline keeps of a command, its output and its arguments."""
    pipeline = Pipeline(Capture())

    def run(command, output="", name="Bash"):
        out = Recorder("claude_code", Context("s"))
        arguments = {"command": command} if name == "Bash" else command
        out.finished(tool_call("c", name, arguments), output)
        return pipeline.process(out.take()[0])[0]

    return run


@pytest.mark.parametrize(
    ("text", "kept"),
    [*((t.replace("@", S), t.replace("@", "[REDACTED]")) for t in SECRETS), *SHAPED.items()],
)
def test_a_secret_goes_and_its_label_stays(stored, text, kept):
    event = stored(text)
    assert (event.command, event.redacted) == (kept, True)
    assert stored(kept).command == kept


@pytest.mark.parametrize("text", HARMLESS)
def test_what_only_looks_like_a_secret_stays(stored, text):
    event = stored(text)
    assert (event.command, event.redacted) == (text, False)


def test_a_secret_that_a_command_labels_goes_from_its_output_too(stored):
    assert stored(f"login --password {S}", f"tried {S}").output == "tried [REDACTED]"


def test_arguments_under_a_credentials_name_go_at_any_depth(stored):
    given = {"auth": [{"api_key": "short", "password": 1234}], "max_tokens": 9, "q": f"a\nsk-{S}"}
    assert json.loads(stored(given, name="mcp__shop__find").tool_input) == {
        "auth": [{"api_key": "[REDACTED]", "password": "[REDACTED]"}],
        "max_tokens": 9,
        "q": "a\nsk-[REDACTED]",
    }


@pytest.mark.parametrize("splitter", ["\x1b[31m", "\0"])
def test_a_secret_that_a_control_code_splits_goes_from_arguments_too(stored, splitter):
    event = stored({"text": f"ghp_{splitter}{S}"}, name="mcp__shop__post")
    assert json.loads(event.tool_input) == {"text": "ghp_[REDACTED]"}


@pytest.mark.parametrize("before", range(2000, 2060, 7))
def test_a_cut_never_leaves_half_a_secret(stored, before):
    output = stored("cat log", f"{'x' * before} ghp_{S} {'y' * 9000}").output
    assert S[:4] not in output


def test_a_long_output_keeps_its_head_and_its_verdict(stored):
    event = stored("pytest", f"collected\n{'é' * 50_000}\n1 failed")
    assert event.output.startswith("collected")
    assert event.output.endswith("1 failed")
    assert event.truncated
    assert 4000 < len(event.output.encode()) <= 4096


def every_stored_text():
    with reading() as database:
        tables = database.run("SELECT schema_name, table_name FROM duckdb_tables()")
        return str([database.run(f"FROM {schema}.{table}") for schema, table in tables])


def test_no_table_holds_a_secret(home):
    secret = f"ghp_{S}"
    session = ClaudeSession(home, "s1").title(secret)
    session.prompt(f"{'word ' * 23}{secret}").command(f"echo {secret}", output=secret)
    session.write(f"/work/{secret}.txt", secret).reply(secret).save()
    run_round()
    assert "ghp_[REDACTED]" in every_stored_text()
    assert S[:6] not in every_stored_text()


def test_metadata_retention_keeps_links_and_counts_but_no_text(home):
    home.configure('[capture]\nretention = "metadata"')
    session = ClaudeSession(home, "s1")
    session.prompt("zebra [beacon-handoff from=codex session=earlier]")
    session.command("echo zebra", output="zebra", exit_code=3)
    session.write("/work/a.txt", "zebra").reply("zebra").save()
    run_round()
    assert "zebra" not in every_stored_text()
    assert home.query("SELECT prompts, failed_commands, file_changes FROM sessions") == [
        {"prompts": 1, "failed_commands": 1, "file_changes": 1}
    ]
    assert home.query("SELECT source_harness FROM handoffs") == [{"source_harness": "codex_cli"}]
