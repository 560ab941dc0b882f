"""Another program that has the store open: `with Client(home.store) as shell: shell.run(sql)`."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

OLD_DUCKDB = Path(__file__).parents[2] / ".duckdb-1.4"
VERSIONS = ("1.4", "newest")

_SCRIPT = """
import json, sys, duckdb
def answer(action):
    try:
        print(json.dumps({"rows": action()}, default=str), flush=True)
    except duckdb.Error as error:
        print(json.dumps({"error": str(error)}), flush=True)
def connect():
    global held
    held = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "True")
    held.execute("SET enable_progress_bar = false")
    return duckdb.__version__
answer(connect)
for sql in map(json.loads, sys.stdin):
    answer(connect if sql is None else lambda: held.execute(sql).fetchall())
"""


class ClientError(Exception):
    """What DuckDB said to the client."""


class Client:
    def __init__(self, path, *, read_only=False, version="newest"):
        environment = dict(os.environ)
        if version != "newest":
            if not (OLD_DUCKDB / "ready").exists():
                pytest.skip("needs DuckDB 1.4, which `make test` installs")
            environment["PYTHONPATH"] = str(OLD_DUCKDB)
        command = [sys.executable, "-c", _SCRIPT, path, str(read_only)]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
        )
        self.pid = self._process.pid
        try:
            assert self._answer().startswith("1.4.") == (version == "1.4")
        except BaseException:
            self.kill()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def run(self, sql):
        self.begin(sql)
        return self._answer()

    def begin(self, sql):
        """Send a statement, and do not wait for it."""
        print(json.dumps(sql), file=self._process.stdin, flush=True)

    def connect_again(self):
        """As when a notebook's cell is run again, while its first connection is still open."""
        self.run(None)

    def prompts(self):
        sql = "SELECT prompt_text FROM beacon.events WHERE action = 'prompt.submitted' ORDER BY 1"
        return [text for (text,) in self.run(sql)]

    def close(self):
        if self._process.returncode is None:
            with suppress(BrokenPipeError):
                self._process.communicate('"SELECT 1"\n', timeout=120)

    def kill(self):
        self._process.kill()
        self._process.communicate()

    def _answer(self):
        answer = json.loads(self._process.stdout.readline())
        if "error" in answer:
            raise ClientError(answer["error"])
        return answer["rows"]


@contextmanager
def no_copy_possible(home):
    """A file is where the copies' folder would be, which stops even root."""
    obstacle = home.write(".beacon/endpoint/beacon.duckdb.copies", "")
    yield
    obstacle.unlink()
