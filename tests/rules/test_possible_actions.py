"""A round leaves out a rule only if no new event has an action that the rule can match."""

from beacon.service.scan import scan_store
from tests.support.claude import ClaudeSession
from tests.support.rules import install
from tests.support.store import rows, sync

PROMPT, READ = 'e.event.action == "prompt.submitted"', 'e.event.action == "file.read"'
CONDITIONS = [
    PROMPT,
    f"{READ} || {PROMPT}",
    f'{READ} || e.prompt.text == "Next."',
    f'e.prompt.text == "Next." && ({READ} || {PROMPT})',
    f"!({READ})",
    f"({READ}) == false",
    f"{READ} ? false : true",
    f"{READ} ? true : {PROMPT}",
    f"{PROMPT} ? true : {READ}",
    f'e.prompt.text == "Next." ? true : {READ}',
    'e.event.action != "file.read"',
    'e.event.action in ["file.read", "prompt.submitted"]',
    'e.event.action in ["file.read", "prompt." + "submitted"]',
    '["prompt.submitted"].exists(each, e.event.action == each)',
    "has(e.event.action) == true",
]


def test_a_sync_of_one_prompt_raises_every_alert_that_a_scan_finds(home):
    for number, condition in enumerate(CONDITIONS):
        install(home, f"rule-{number}", condition)
    session = ClaudeSession(home).prompt("First.")
    session.save()
    sync()
    before = set(rows("SELECT rule_id, alert_id::VARCHAR FROM alerts"))
    session.prompt("Next.").save()
    sync()
    after = set(rows("SELECT rule_id, alert_id::VARCHAR FROM alerts"))
    assert len({rule_id for rule_id, _ in after - before}) == len(CONDITIONS)
    assert after == {(finding.rule_id, finding.alert_id) for finding, _ in scan_store().found}
