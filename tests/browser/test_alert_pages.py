import json

import pytest
from playwright.sync_api import expect

from tests.browser.looks import faults_of
from tests.support.claude import ClaudeSession
from tests.support.dashboard import HOSTILE
from tests.support.rules import UPLOAD, rule_text
from tests.support.store import sync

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
    expect(page.locator("dd").first).to_have_text(f"failed with exit code 3: {HOSTILE}")
    expect(page.locator("dd").last).to_have_text(HOSTILE)
    assert page.evaluate("window.hit") is None
    assert not faults_of(page)
