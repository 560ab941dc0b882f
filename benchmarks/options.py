"""Parses the command line of `python -m benchmarks`."""

import argparse
from pathlib import Path

from .suites import SUITES
from .workspace import Options

_AT_TEN_TIMES = ("scale", "growth", "clients", "dashboard", "archive")
DEFAULT_SUITES = [name for name in SUITES if name not in _AT_TEN_TIMES]


def parse(arguments: list[str]) -> Options:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Measure Beacon against its peers. Exits 1 if a target is missed.",
        epilog="suites:\n" + "\n".join(f"  {n:<14}{suite.__doc__}" for n, suite in SUITES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "suites",
        nargs="*",
        metavar="SUITE",
        help=f"a name, or all (default: all but {', '.join(_AT_TEN_TIMES)})",
    )
    parser.add_argument(
        "--megabytes", type=int, default=200, help="size of the history (targets are set for 200)"
    )
    parser.add_argument("--runs", type=int, default=5, help="runs behind each median (default: 5)")
    parser.add_argument("--no-peers", action="store_true", help="measure Beacon alone")
    parser.add_argument(
        "--home",
        type=Path,
        metavar="FOLDER",
        help="a home with real transcripts, for the suite real (it is only read)",
    )
    given = parser.parse_args(arguments)
    if unknown := set(given.suites) - {*SUITES, "all"}:
        parser.error(f"no suite is called {min(unknown)}; choose from {', '.join(SUITES)}, all")
    if given.runs < 1 or given.megabytes < 5:
        parser.error("give at least 1 run and 5 megabytes")
    suites: list[str] = list(SUITES) if "all" in given.suites else given.suites or DEFAULT_SUITES
    home: Path | None = given.home and given.home.expanduser().absolute()
    if home and not home.is_dir():
        parser.error(f"{home} is not a folder; give --home the one that holds .claude or .codex")
    if not home and "real" in given.suites:
        parser.error("the suite real needs transcripts; give --home FOLDER")
    suites = [name for name in suites if name != "real" or home]
    if home and "real" not in suites:
        suites.append("real")
    return Options(suites, given.megabytes, given.runs, peers=not given.no_peers, home=home)
