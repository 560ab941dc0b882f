"""Sessions that raise alerts, the outbox as the first release wrote it, and background senders."""

import json
import os
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from hashlib import blake2b

import psutil

from tests.support.codex import CodexSession
from tests.support.rules import install


def install_levels(home):
    """The command `LEVEL ...` raises an alert of that severity, by the rule `run-LEVEL`."""
    for level in ("low", "high", "critical"):
        install(home, f"run-{level}", f'e.command.command.startsWith("{level}")', severity=level)


def ran(home, name, *commands, prompt="Go"):
    session = CodexSession(home, name, start=datetime.now(UTC) - timedelta(hours=1)).prompt(prompt)
    for command in commands:
        session.command(command)
    return session.save()


def sync(home, **options):
    """As cron runs it. Return its warnings."""
    return home.run("endpoint", "codex", "sync", **options).stderr


def commands(hook):
    return [alert["events"][-1]["command"]["command"] for alert in hook.alerts]


def leave_as_the_release_did(home, url, alerts):
    """Write the alerts into the queue of a webhook that has only a `url`."""
    digests = (blake2b(part.encode(), digest_size=8).hexdigest() for part in (f'["{url}"]', "{}"))
    queue = home.beacon_folder / "outbox" / "-".join(("webhook", *digests))
    queue.mkdir(parents=True, exist_ok=True)
    (queue / "turn").write_text('{"version":1,"after":""}')
    keys = "alert_id timestamp rule_id title severity posture harness session_id reason events"
    for alert in alerts:
        name = f"{datetime.fromisoformat(alert['timestamp']):%Y%m%dT%H%M%S%f}_{alert['alert_id']}"
        content = {"version": 1, "alert": {key: alert[key] for key in keys.split()}}
        (queue / f"{name}.json").write_text(json.dumps(content))


def age_outbox(home, **age):
    """Make everything in the outbox older, as if that time had passed."""
    for file in home.beacon_folder.glob("outbox/*/*"):
        moment = file.stat().st_mtime - timedelta(**age).total_seconds()
        os.utime(file, (moment, moment))


def senders(home):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            *_, module, queue = "", "", *process.cmdline()
            if module.endswith(".alert_sender") and queue.startswith(str(home.path)):
                found.append(process)
    return found
