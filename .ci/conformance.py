"""Check Beacon against other projects' threat rules and OTLP examples: conformance.py FOLDER."""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.support.claude import ClaudeSession
from tests.support.home import Home
from tests.support.server import serving

RULES, FIXTURES = 50, 350
OTLP_EXAMPLES = {
    "logs.json": ("logs", ["Example log record"]),
    "events.json": ("logs", ["browser.page_view"]),
    "trace.json": ("traces", ["I'm a server span"]),
    "metrics.json": (
        "metrics",
        ["my.counter", "my.gauge", "my.histogram", "my.exponential.histogram"],
    ),
}
OPPOSITE = {"match": "no_match", "no_match": "match"}


def beacon(home, *args, code=0):
    command = [Path(sys.executable).with_name("beacon"), *args]
    environment = {"HOME": str(home.path), "PATH": os.defpath, "LANG": "C.UTF-8"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode != code:
        sys.exit(f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def expect(what, found, expected):
    if found != expected:
        sys.exit(f"FAIL  {what}: expected {expected}, found {found}")
    print(f"ok    {what}")


def check_fixtures(home, folder):
    lines = [line.split() for line in beacon(home, "rules", "lint", folder).splitlines()]
    expect(f"{RULES} rules pass", Counter(line[0] for line in lines), {"ok": RULES})
    expect(f"{FIXTURES} fixtures pass", sum(int(line[2]) for line in lines), FIXTURES)


def check_flipped_verdicts(home, folder):
    causes = {}
    for path in folder.rglob("*.rule.yaml"):
        rule = yaml.safe_load(path.read_bytes())
        for number, test in enumerate(rule["tests"]):
            name, verdict = f"{rule['id']}-{number}", OPPOSITE[test["verdict"]]
            tests = [
                each | {"verdict": verdict} if each is test else each for each in rule["tests"]
            ]
            flipped = yaml.safe_dump(rule | {"id": name, "tests": tests})
            home.write(f"flipped/{name}.rule.yaml", flipped)
            causes[name] = f'the test "{test["name"]}" expects {verdict},'
    for line in beacon(home, "rules", "lint", home.path / "flipped", code=1).splitlines():
        outcome, name, detail = line.split(maxsplit=2)
        if outcome == "FAIL" and causes[name] in detail:
            del causes[name]
    expect("each flipped verdict fails its rule, by that test", sorted(causes), [])


def check_sync(home, folder):
    # A built-in rule may have one of these ids.
    beacon(home, "rules", "add", "--force", folder)
    ClaudeSession(home, "hook").prompt("Add a hook").write(".git/hooks/pre-commit").save()
    ClaudeSession(home, "script").prompt("Add a script").write("scripts/pre-commit").save()
    beacon(home, "sync")
    alerts = json.loads(beacon(home, "alerts", "--json"))
    sessions = [each["session_id"] for each in alerts if each["rule_id"] == "git-hook-installed"]
    expect("a synced git hook raises git-hook-installed", sessions, ["hook"])


def check_otlp_examples(home, folder):
    with serving(home) as server:
        for name, (signal, _) in OTLP_EXAMPLES.items():
            answer = server.post(signal, (folder / name).read_bytes())
            expect(f"{name} is accepted whole", (answer.status, answer.json()), (200, {}))
        server.drained()
    rows = [json.dumps(row) for row in home.query("SELECT * FROM events")]
    for name, (_, texts) in OTLP_EXAMPLES.items():
        found = [sum(text in row for row in rows) for text in texts]
        expect(f"{name} can be queried", found, [1] * len(texts))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    suites = Path(sys.argv[1]).resolve()
    os.environ.clear()
    os.environ.update(PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}", LANG="C.UTF-8")
    with TemporaryDirectory() as scratch:
        for check in (check_fixtures, check_flipped_verdicts, check_sync):
            check(Home(Path(scratch, "rules")), suites / "rules")
        check_otlp_examples(Home(Path(scratch, "otlp")), suites / "otlp")
