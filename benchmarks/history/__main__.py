"""Writes a history: python -m benchmarks.history HOME --megabytes N [--seed S] [--until DATE]"""

import argparse
from datetime import date
from pathlib import Path

from .writer import LAST_DAY, MEGABYTE, write_history


def main() -> None:
    parser = argparse.ArgumentParser(description="Write a synthetic coding-agent history.")
    parser.add_argument("home", type=Path, help="a scratch directory to use as HOME")
    parser.add_argument("--megabytes", type=float, required=True, help="how much (5 or more)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--until", type=date.fromisoformat, default=LAST_DAY, help="its last day")
    args = parser.parse_args()
    try:
        totals = write_history(args.home, args.megabytes, args.seed, args.until)["totals"]
    except FileExistsError as error:
        parser.error(str(error))
    print(f"{totals['sessions']} sessions, {totals['bytes'] / MEGABYTE:.1f} MB in {args.home}")


main()
