"""Homes that forward to one folder and pull from it."""

import json
import socket
from datetime import UTC, datetime, timedelta

import duckdb

from tests.support.home import Home

SHARED = (
    "SELECT * EXCLUDE (revision, digest, reader_version, origin) FROM facts ORDER BY event_id",
    "FROM handoffs ORDER BY ALL",
    "FROM lineage ORDER BY ALL",
    "FROM chains ORDER BY ALL",
    "SELECT * EXCLUDE (source_present) FROM sessions ORDER BY ALL",
)


class Machine(Home):
    def __init__(self, folder, name, *, retention="full", pulls=True, forwards=True, more=""):
        super().__init__(folder / name)
        self.lake = folder / "lake"
        self.lake.mkdir(exist_ok=True)
        self.set_up(retention=retention, pulls=pulls, forwards=forwards, more=more)

    def set_up(self, *, retention="full", pulls=True, forwards=True, more=""):
        """`more` follows the `[[pull]]` table."""
        location = f"location = {json.dumps(str(self.lake))}\n"
        forward = f'[[forward]]\ntype = "parquet"\n{location}retention = "{retention}"\n'
        self.configure(forward * forwards + f"[[pull]]\n{location}" * pulls + more)

    def sync(self):
        """Sync, finish any forwarding that is left, and return the sync's warnings."""
        warnings = self.run("sync").stderr
        if "[[forward]]" in (self.beacon_folder / "config.toml").read_text():
            self.run("forward", "run")
        return warnings

    def rows(self, sql):
        with duckdb.connect(self.store, read_only=True) as store:
            return store.execute(sql).fetchall()

    def column(self, sql):
        return [row[0] for row in self.rows(sql)]

    def prompts(self):
        return self.column(
            "SELECT prompt_text FROM facts WHERE action = 'prompt.submitted' ORDER BY timestamp, 1"
        )

    def history(self):
        return [self.rows(sql) for sql in SHARED]


def files_in(lake, table="*"):
    return sorted(lake.glob(f"v1/{table}/*/*/*.parquet"))


def only_file(lake, table):
    """Return the table's last file. The others repeat it, if a busy sync gave up on forwarding."""
    *repeats, last = files_in(lake, table)
    for file in repeats:
        file.unlink()
    return last


def rewrite(file, changes):
    """Change a file's rows. `changes` follows `SELECT *`."""
    scratch = file.with_name("_scratch")
    rows = f"SELECT * {changes} FROM read_parquet('{file}', hive_partitioning = false)"
    duckdb.sql(f"COPY ({rows}) TO '{scratch}' (FORMAT parquet)")
    scratch.replace(file)


def rename_host(lake, name):
    """Make the files look like another machine's, since every test home has the same host."""
    for file in files_in(lake):
        rewrite(file, f"REPLACE (replace(host, '{socket.gethostname()}', '{name}') AS host)")


def written(*folders):
    """What shows that a file was written. A round's own marks are left out."""
    return {
        path: (path.stat().st_mtime_ns, path.stat().st_size)
        for folder in folders
        for path in folder.rglob("*")
        if path.is_file() and path.suffix not in (".synced", ".lock")
    }


def ago(**duration):
    return datetime.now(UTC) - timedelta(**duration)
