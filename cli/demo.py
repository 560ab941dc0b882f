"""`beacon demo`."""

import os

import click

from ..core.model.finding import SEVERITIES
from ..handoff.export.briefing import Briefing
from ..handoff.lineage.chains import chains
from ..handoff.lineage.drawing import as_tree
from ..service import run_round
from ..service.demo import LINEAGE_SQL, SAMPLE_SESSION, sample_home
from ..store import reading
from ..store.alerts import stored_alerts
from ..store.queries import user_sql
from ..sync.catalog import Catalog
from .alerts import show_alert
from .output import say, say_heading, say_table


@click.command()
@click.option("--dashboard", is_flag=True, help="Then open the dashboard on the sample.")
@click.option("--no-open", is_flag=True, help="With --dashboard, only print its link.")
def demo(dashboard: bool, no_open: bool) -> None:
    """Try Beacon on sample transcripts in a scratch home. Nothing of yours is touched."""
    with sample_home() as home:
        _step("One task went from Claude Code to Codex and back. Read all three sessions in.")
        say("$ beacon sync")
        for report in run_round().reports:
            say(f"{report.harness}: {report.events_emitted} events, {report.sessions} session(s)")

        _step("Each first prompt held a handoff marker, so the sessions are linked.")
        say("$ beacon handoff lineage")
        with reading() as database:
            found = chains(database)
        say(as_tree(found))

        _step("The same chain in SQL.")
        say(f'$ beacon query "{LINEAGE_SQL}"')
        say_table(*user_sql.query(LINEAGE_SQL))

        _step("Claude Code read a secret, and Codex sent that file out. A rule spans the two.")
        with reading() as database:
            gravest = max(stored_alerts(database), key=lambda a: SEVERITIES.index(a.severity))
        say(f"$ beacon alerts show {gravest.alert_id[:8]}")
        show_alert(gravest)

        _step("Claude Code deletes old transcripts. The brief for the next agent survives that.")
        catalog = Catalog()
        for source in catalog.sources()[catalog.resolve(SAMPLE_SESSION)]:
            say(f"$ rm {source.path.replace(str(home), '~')}")
            os.remove(source.path)
        say(f"$ beacon handoff export {SAMPLE_SESSION} --to codex --carry distilled --print")
        say(Briefing(Catalog(), SAMPLE_SESSION, target="codex_cli").brief("distilled").text)

        if dashboard:
            from .dashboard import show_dashboard

            run_round()
            _step("The dashboard, on the sample. Ctrl-C ends it.")
            show_dashboard(0, opens=not no_open)

        _step("That was a scratch home, and it is gone. For your own history, run: beacon sync")


def _step(text: str) -> None:
    say_heading(f"\n# {text}")
