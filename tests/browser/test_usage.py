"""The Usage page has the figures of `beacon usage`, in the browser's time zone."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from beacon.core.model.event import TOKEN_COLUMNS
from beacon.core.model.text import money
from tests.browser.looks import faults_of
from tests.support.claude import ClaudeSession
from tests.support.store import sync

pytestmark = pytest.mark.browser


def shown(page, group):
    """Return each row's name, sessions, exact tokens and cost."""
    return page.locator(f"#by-{group} tbody tr").evaluate_all(
        """rows => rows.map(({cells: [name, sessions, tokens, cost]}) =>
            [name.innerText.trim(), sessions.innerText, tokens.title, cost.innerText])"""
    )


def printed(home, group, *flags):
    return [
        [
            row[group],
            str(row["sessions"]),
            f"{sum(row[column] for column in TOKEN_COLUMNS):,} tokens",
            money(row["cost_usd"]),
        ]
        for row in home.json("usage", "--by", group, *flags, "--json")
    ]


def test_seven_days_are_those_of_the_command(home, site, page):
    week_ago = datetime.now(UTC) - timedelta(days=7)
    session = ClaudeSession(home, start=week_ago - timedelta(hours=1)).reply(output=70_000)
    session.wait(hours=2).reply(output=5000).wait(days=3).reply(output=3000).save()
    sync()
    page.goto(f"{site.url}/usage")
    page.get_by_role("link", name="7 days").click()
    expect(page.locator("#period")).to_contain_text("beacon usage --since 7d --timezone UTC")
    assert shown(page, "day")[::-1] == printed(home, "day", "--since", "7d")
    (model,) = printed(home, "model", "--since", "7d")
    assert (shown(page, "model"), model[2]) == ([model], "8,200 tokens")
    expect(page.locator("#total-cost")).to_have_text(model[3])


@pytest.mark.parametrize(
    ("zone", "start", "dates", "calls"),
    [
        ("America/St_Johns", "2026-10-31T00:05Z", ("2026-11-01", "2026-11-02"), [75, 72]),
        ("Australia/Lord_Howe", "2026-10-02T12:05Z", ("2026-10-03", "2026-10-04"), [72, 70]),
        ("America/Santiago", "2026-04-03T00:05Z", ("2026-04-03", "2026-04-04"), [72, 75]),
    ],
)
def test_days_follow_the_browser_when_its_clocks_change(
    home, site, page, zone, start, dates, calls
):
    session = ClaudeSession(home, start=start)
    for _ in range(4 * 72):
        session.reply(input=1, output=0).wait(minutes=19, seconds=59)
    session.save()
    sync()
    browser = page.context.new_cdp_session(page)
    browser.send("Emulation.setTimezoneOverride", {"timezoneId": zone})
    page.goto(f"{site.url}/usage?days=0")
    expect(page.locator("#period")).to_contain_text(f"Days are those of {zone}.")
    page.get_by_label("From").fill(dates[0])
    page.get_by_label("To", exact=True).fill(dates[1])
    page.get_by_role("button", name="Show").click()
    expect(page.locator("#by-day tbody tr")).to_have_count(2)
    expected = printed(home, "day", "--since", dates[0], "--until", dates[1], "--timezone", zone)
    assert shown(page, "day")[::-1] == expected
    assert [row[2] for row in expected] == [f"{count} tokens" for count in calls]


def test_every_project_is_listed_by_cost_and_unpriced_use_is_named(home, site, page):
    for number in range(14):
        cheap = ClaudeSession(home, f"cheap-{number}", cwd=f"/srv/team-{number}/app")
        cheap.reply(cache_read=100_000).save()
    dear = ClaudeSession(home, "dear", cwd="/srv/a  b&c").prompt("The costly one")
    dear.reply(output=50_000).save()
    ClaudeSession(home, "unpriced", cwd="/srv/lab", model="own-model").reply().save()
    sync()
    page.goto(f"{site.url}/usage?days=0")
    rows = shown(page, "project")
    assert [row[1:] for row in rows] == [row[1:] for row in printed(home, "project")]
    assert [rows[0][0], rows[1][0], rows[-1][0]] == ["a  b&c", "team-0/app", "lab"]
    assert rows[-1][3] == "price unknown"
    expect(page.locator("#total-cost")).to_contain_text("at least $")
    expect(page.locator("#unpriced")).to_contain_text(home.run("usage").stdout.splitlines()[-1])
    expect(page.locator("#unpriced")).to_contain_text("own-model")
    page.set_viewport_size({"width": 390, "height": 800})
    assert faults_of(page) == []
    page.get_by_role("link", name="b&c").click()
    expect(page.locator(".row-link")).to_have_text(["The costly one"])
