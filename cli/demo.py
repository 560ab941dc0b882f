"""The `beacon demo` command."""

import click

from ..handoff.lineage.chains import chains
from ..handoff.lineage.drawing import as_tree
from ..service import run_round
from ..service.demo import (
    LINEAGE_SQL,
    SAMPLE_SESSION,
    delete_sample_transcripts,
    most_severe_alert,
    sample_brief,
    sample_home,
)
from ..store import reading
from ..store.queries import user_sql
from .alerts import show_alert
from .output import say, say_heading, say_table


@click.command()
@click.option("--dashboard", is_flag=True, help="Open the dashboard on the sample at the end.")
@click.option(
    "--no-open", is_flag=True, help="With --dashboard, print the link without opening a browser."
)
def demo(dashboard: bool, no_open: bool) -> None:
    """Try Beacon on sample transcripts.

    The demo runs in a temporary home folder, and does not touch your own files.
    """
    with sample_home() as home:
        _say_step("One task went from Claude Code to Codex and back. Read all three sessions in.")
        say("$ beacon sync")
        for report in run_round().reports:
            say(f"{report.harness}: {report.events_emitted} events, {report.sessions} session(s)")

        _say_step(
            "Beacon made the first handoff. The second it found: the user pasted Codex's reply."
        )
        say("$ beacon handoff lineage")
        with reading() as database:
            found = chains(database)
        say(as_tree(found))

        _say_step("The same chain in SQL.")
        say(f'$ beacon query "{LINEAGE_SQL}"')
        say_table(*user_sql.query(LINEAGE_SQL))

        _say_step("Claude Code read a secret, and Codex sent that file out. A rule spans the two.")
        alert = most_severe_alert()
        say(f"$ beacon alerts show {alert.alert_id[:8]}")
        show_alert(alert)

        _say_step(
            "Claude Code deletes old transcripts. The brief for the next agent survives that."
        )
        for path in delete_sample_transcripts(home):
            say(f"$ rm ~/{path}")
        say(f"$ beacon handoff export {SAMPLE_SESSION} --to codex --carry distilled --print")
        say(sample_brief())

        if dashboard:
            from .dashboard import show_dashboard

            run_round()
            _say_step("The dashboard, on the sample. Ctrl-C ends it.")
            show_dashboard(0, open_browser=not no_open)

        _say_step("That was a scratch home, and it is gone. For your own history, run: beacon sync")


def _say_step(text: str) -> None:
    say_heading(f"\n# {text}")
