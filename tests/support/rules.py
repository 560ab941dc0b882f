"""Small rules, installed as a user would drop them into the rules folder."""

import json

from tests.support.store import rows

UPLOAD = 'e.event.action == "command.executed" && e.command.command.startsWith("upload")'
READ = 'e.event.action == "file.read" && e.file.path.endsWith("secret")'


def rule_text(rule_id, *steps, severity="high", reason="A reason", **correlation):
    """JSON is YAML. A deprecated rule needs no tests, and runs like any other.

    With `at_least`, the rule is a threshold.
    """
    rule = {"id": rule_id, "version": 1, "title": "A title", "severity": severity}
    rule |= {"status": "deprecated", "posture": "detect", "emit": {"reason": reason}}
    if "at_least" in correlation:
        threshold = {"scope": "session", "window": "1h", "match": steps[0]} | correlation
        return json.dumps(rule | {"threshold": threshold})
    if len(steps) == 1:
        return json.dumps(rule | {"match": steps[0]})
    listed = [{"id": f"step-{number}", "match": match} for number, match in enumerate(steps)]
    correlation = {"scope": "session", "window": "1h", "steps": listed} | correlation
    return json.dumps(rule | {"correlation": correlation})


def install(home, rule_id, *steps, **more):
    path = f".beacon/endpoint/rules/{rule_id}.rule.yaml"
    return home.write(path, rule_text(rule_id, *steps, **more))


def alerted(rule_id):
    """The session of each alert."""
    return [
        row[0]
        for row in rows(f"SELECT session_id FROM alerts WHERE rule_id = '{rule_id}' ORDER BY 1")
    ]
