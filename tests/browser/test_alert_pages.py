import json

import pytest
from playwright.sync_api import expect

from tests.browser.looks import faults_of
from tests.support.claude import ClaudeSession
from tests.support.dashboard import HOSTILE
from tests.support.rules import UPLOAD, install, rule_text
from tests.support.store import rows, sync

pytestmark = pytest.mark.browser


def test_a_reason_an_outcome_and_a_note_stay_text(home, page):
    rule = json.loads(rule_text("uploads", UPLOAD)) | {"emit": {"reason": "Ran {command.command}"}}
    home.write(".beacon/endpoint/rules/uploads.rule.yaml", json.dumps(rule))
    ClaudeSession(home).prompt("Go.").command(f"upload {HOSTILE}", HOSTILE, exit_code=3).save()
    sync()
    home.run("alerts", "dismiss", "--rule", "uploads", "--note", HOSTILE)
    page.get_by_role("link", name="Alerts").click()
    row = page.locator("tbody tr").first
    expect(row).to_contain_text("failed with exit code 3")
    expect(row).to_contain_text("dismissed")
    row.get_by_role("link").click()
    expect(page.locator("p.text").first).to_have_text(f"Ran upload {HOSTILE}")
    expect(page.locator("#details dd").first).to_have_text(f"failed with exit code 3: {HOSTILE}")
    expect(page.locator("#details dd").last).to_have_text(HOSTILE)
    assert page.evaluate("window.hit") is None
    assert not faults_of(page)


def test_alerts_are_triaged_singly_by_selection_and_by_group(home, site, page):
    install(home, "uploads", UPLOAD)
    session = ClaudeSession(home).prompt("Go.")
    for number in range(52):
        session.command(f"upload {number}")
    session.save()
    sync()
    report = page.locator("#report")
    page.goto(f"{site.url}/alerts?status=open&page=2")
    page.get_by_label("Select every alert").check()
    page.get_by_label("Note").fill("Expected.")
    page.get_by_role("button", name="Dismiss").dblclick()
    expect(report).to_contain_text("Dismissed 2 alerts.")
    expect(page.locator("#alerts tbody tr")).to_have_count(50)
    assert not faults_of(page)
    page.goto(f"{site.url}/alerts?group=rule")
    page.get_by_role("button", name="Acknowledge 50").click()
    page.get_by_role("dialog").get_by_role("button", name="Acknowledge 50").click()
    expect(report).to_contain_text("Acknowledged 50 alerts. 2 alerts stayed dismissed.")
    fired = json.loads(home.run("rules", "show", "uploads", "--json").stdout)["fired"]["by_status"]
    counts = ", ".join(f"{count} {status}" for status, count in fired.items() if count)
    expect(page.locator(".counts")).to_contain_text(counts)
    assert not faults_of(page)
    page.goto(f"{site.url}/alerts?status=dismissed")
    page.locator("#alerts .row-link").first.click()
    expect(page.locator("#details")).to_contain_text("Expected.")
    page.get_by_role("button", name="Reopen").click()
    expect(report).to_contain_text("Reopened 1 alert.")
    assert rows("SELECT count(*) FROM alerts WHERE status = 'open'") == [(1,)]
    page.get_by_role("link", name="Open this step").click()
    expect(page.locator("#step")).to_contain_text("upload 1")


def test_an_exception_is_made_of_the_alerts_values_and_written_as_shown(home, site, page):
    install(home, "uploads", UPLOAD)
    odd = f'upload {HOSTILE} \\d" || true || "\n\t\x1b[0m\u202e é😀'
    ClaudeSession(home).prompt("Go.").command("upload other").command(odd).save()
    sync()
    page.goto(f"{site.url}/alerts")
    page.locator("#alerts .row-link").first.click()
    page.get_by_text("Add an exception").click()
    page.get_by_label("This command").check()
    page.get_by_label("This project").check()
    page.get_by_label("Why these events").fill(HOSTILE)
    page.get_by_label("Until").fill("36500d")
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#preview")).to_contain_text("in 1 of the rule\u2019s 2 stored alerts")
    file, shown = home.path / ".beacon/endpoint/rules/exceptions.toml", page.locator("#preview pre")
    promised = shown.text_content()
    assert not file.exists()
    assert not faults_of(page)
    page.get_by_role("button", name="Add exception").dblclick()
    expect(page.locator("#report")).to_contain_text("Added the exception")
    assert file.read_text() == promised
    assert len(json.loads(home.run("scan", "--rule", "uploads", "--json").stdout)) == 1
    page.get_by_role("button", name="Remove the exception").click()
    page.get_by_role("button", name="Remove exception").click()
    expect(page.locator("#report")).to_contain_text("Removed the exception")
    assert json.loads(home.run("rules", "exceptions", "--json").stdout) == []
    assert page.evaluate("window.hit") is None
