"""The `beacon blame` command."""

from collections.abc import Iterator

import click

from ..core.config.timezone import zone_name
from ..core.model.text import one_line
from ..handoff.blame.authors import Author, blame
from ..handoff.lineage.drawing import as_tree
from .options import json_option, timezone_option
from .output import say, say_heading, say_json, when

_TITLE_WIDTH, _PROMPT_WIDTH, _MAX_FILES = 60, 300, 4


@click.command("blame")
@click.argument("target", metavar="COMMIT|FILE:LINE")
@timezone_option
@json_option
def blame_command(target: str, as_json: bool) -> None:
    """Show which session wrote a commit or a line.

    This compares the code with the edits of synced sessions, so it needs no git hook. It prints
    the prompt that led to the code, the session's chain and that chain's cost.
    """
    found = blame(target)
    if as_json:
        say_json(found.authors)
        return
    commit = found.commit
    say(f"{commit.hash[:8]}  {one_line(commit.subject)}" if commit else "Not committed yet")
    for author in found.authors:
        key = author.harness, author.session_id
        hop = next(hop for hop in author.chain.sessions if hop.key == key)
        say()
        say_heading(f"{hop.harness} {hop.short_id}  {one_line(hop.title or '', _TITLE_WIDTH)}")
        for label, text in _details(author):
            say(f"  {label:<9}{one_line(text, _PROMPT_WIDTH)}")
        if len(author.chain.sessions) > 1:
            say("\n".join(f"{'':11}{line}" for line in as_tree([author.chain]).split("\n")))
    if not found.authors:
        say("No session matches. If an agent wrote this lately, run `beacon sync` first.")
        if commit and len(commit.parents) > 1:
            say("A merge has only the lines that none of its parents has. Try one of its commits.")


def _details(author: Author) -> Iterator[tuple[str, str]]:
    yield "Evidence", _evidence(author)
    if files := author.files:
        more = f" and {len(files) - _MAX_FILES} more" if len(files) > _MAX_FILES else ""
        yield "Files", ", ".join(files[:_MAX_FILES]) + more
    yield "When", f"{when(author.timestamp)} {zone_name()}, event {author.event_id}"
    yield "Prompt", author.prompt or "(none is stored)"
    if author.earlier_prompt:
        yield "Earlier", author.earlier_prompt
    size = len(author.chain.sessions)
    sessions = "this session alone" if size == 1 else f"{size} sessions"
    yield "Chain", f"{sessions}, {author.chain.cost_in_words}"


def _evidence(author: Author) -> str:
    if author.evidence == "commit":
        return "it made the commit, but none of its stored edits has these lines"
    is_one = author.compared_lines == 1
    share = "the line" if is_one else f"{author.lines:,} of {author.compared_lines:,} lines"
    text = {
        "lines": f"it wrote {share}",
        "removed": f"it removed {share}",
        "nearby": f"it wrote the code next to {share}",
    }[author.evidence]
    text += ", with a subagent" if author.subagents else ""
    return text + (", and made the commit" if author.made_commit else "")
