"""Packs the stores that an older release makes from the cases and the recordings.

    python -m tests.store.make_released_stores FORMAT PATH_TO_THAT_RELEASES_BEACON

`test_corrections.py` upgrades each of them, and compares it with a store that is made afresh.
"""

import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import duckdb

from tests.store.make_fixture import FIXTURES, anonymous
from tests.support.home import Home
from tests.support.recordings import CASES, lay_case

MADE_IN = Path("/tmp/beacon-fixture")


def main(number, beacon):
    with tarfile.open(FIXTURES / f"cases-{number}.tar.xz", "w:xz") as archive:
        for name in CASES:
            home = Home(MADE_IN)
            environment = {"HOME": str(MADE_IN), "PATH": "/usr/bin:/bin"}
            try:
                lay_case(home, name)
                subprocess.run([beacon, "sync"], env=environment, check=True)
                with duckdb.connect(home.store) as database:
                    database.execute("UPDATE events SET host = 'laptop'")
                # A snapshot has no trace of the rows as they were, with this machine's name.
                plain = home.path / "plain.duckdb"
                subprocess.run([beacon, "query", "--snapshot", plain], env=environment, check=True)
                archive.add(plain, f"{name}/beacon.duckdb", filter=anonymous)
                for cursors in sorted(home.beacon_folder.glob("state/*.synced")):
                    cursors = cursors.with_suffix(".json")
                    archive.add(cursors, f"{name}/state/{cursors.name}", filter=anonymous)
            finally:
                shutil.rmtree(MADE_IN)


if __name__ == "__main__":
    main(*sys.argv[1:])
