"""Checks the two tables in `docs/reference/runtimes.md`. Run this file to write them again."""

import re
from pathlib import Path

from beacon.runtimes.launchers import LAUNCHERS
from beacon.runtimes.registry import RUNTIMES

PAGE = Path(__file__).parents[1] / "docs/reference/runtimes.md"
TABLE = re.compile(r"^\| Name \| Stored as.*?\n\n", re.MULTILINE | re.DOTALL)
LAUNCHER_TABLE = re.compile(r"^\| Runtime \| New session.*?\n\n", re.MULTILINE | re.DOTALL)


def launcher_table():
    lines = ["| Runtime | New session | Reopening | Environment | Run against |", "|---" * 5 + "|"]
    for row in LAUNCHERS:
        values = {"safe": row.safe, "prompt": "PROMPT", "file": "FILE", "hash": "HASH"}
        commands = (
            f"`{row.binary} {form.format(id=row.id_prefix + 'ID', **values)}`" if form else "None"
            for form in (row.start, row.resume)
        )
        changes = (f"`{k}={v}`" if v else f"no `{k}`" for k, v in row.environment)
        cells = (f"`{row.harness}`", *commands, ", ".join(changes), row.run_against or "Not run")
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n\n"


def page_with_todays_table():
    lines = [
        "| Name | Stored as | Folder | Moved by | What is read | Run against |",
        "|---" * 6 + "|",
    ]
    for runtime in RUNTIMES:
        movers = (*dict(runtime.moved_by), *runtime.other_variables, runtime.root_flag)
        cells = (
            f"`{runtime.name}`",
            f"`{runtime.harness}`",
            f"`~/{runtime.default_root}`",
            ", ".join(f"`{mover}`" for mover in movers),
            runtime.reads,
            runtime.run_against or "From its format, not run",
        )
        lines.append(f"| {' | '.join(cells)} |")
    page, replaced = TABLE.subn(lambda _: "\n".join(lines) + "\n\n", PAGE.read_text())
    assert replaced == 1
    page, replaced = LAUNCHER_TABLE.subn(lambda _: launcher_table(), page)
    assert replaced == 1
    return page


def test_the_page_shows_the_runtime_table():
    assert PAGE.read_text() == page_with_todays_table(), f"run: python {__file__}"


if __name__ == "__main__":
    PAGE.write_text(page_with_todays_table())
