"""The dashboard says where a cost comes from."""

from tests.store.test_recorded_costs import leave, session, spend
from tests.support.dashboard import dashboard_of
from tests.support.store import sync


def test_the_dashboard_names_the_source_and_shows_no_unchecked_zero(home):
    with dashboard_of(home) as dashboard:
        unfinished = spend(session(home), 10).save()
        sync()
        assert "$0.00" not in dashboard.ask("/usage?days=0").text
        leave(unfinished, 10, 0.04).save()
        sync()
        page = dashboard.ask("/usage?days=0").text
        assert "Cost as the runtime recorded" in page
        assert "$0.04" in page
