"""A scratch home, and the `beacon` command run inside it."""

import json
import os
import subprocess

from tests.support.forking import start_beacon


class Home:
    def __init__(self, path):
        self.path = path
        self.beacon_folder = path / ".beacon/endpoint"
        self.store = self.beacon_folder / "beacon.duckdb"
        path.mkdir(parents=True, exist_ok=True)

    def environment(self, **more):
        return {**os.environ, "HOME": str(self.path), **more}

    def run(self, *args, code=0, input=None, **options):
        """Run `beacon`, and require its exit code and no traceback."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        if input is not None:
            options["stdin"] = subprocess.PIPE
        with self.start(*args, **options) as process:
            try:
                stdout, stderr = process.communicate(input, timeout=120)
            finally:
                process.kill()
        assert "Traceback" not in stderr, stderr
        assert process.returncode == code, stderr or stdout
        return subprocess.CompletedProcess(process.args, code, stdout, stderr)

    def start(self, *args, env=None, **options):
        """A `Popen`. With `fork=False` it is a new interpreter, for a test of start-up or exit."""
        return start_beacon([*map(str, args)], self.environment(**(env or {})), **options)

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--json", **options).stdout)

    def query(self, sql):
        return json.loads(self.run("query", sql, "--format", "json").stdout)

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def configure(self, toml):
        return self.write(".beacon/endpoint/config.toml", toml)
