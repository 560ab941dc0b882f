"""A scratch home, and the `beacon` command run inside it."""

import json
import os
import subprocess


class Home:
    def __init__(self, path):
        self.path = path
        self.beacon_folder = path / ".beacon/endpoint"
        self.store = self.beacon_folder / "beacon.duckdb"
        path.mkdir(parents=True, exist_ok=True)

    def environment(self, **more):
        return {**os.environ, "HOME": str(self.path), **more}

    def run(self, *args, code=0, env=None, **options):
        """Run `beacon`, and insist on its exit code and on no traceback."""
        done = subprocess.run(
            ["beacon", *map(str, args)],
            env=self.environment(**(env or {})),
            capture_output=True,
            text=True,
            timeout=120,
            **options,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == code, done.stderr or done.stdout
        return done

    def start(self, *args, **options):
        return subprocess.Popen(["beacon", *map(str, args)], env=self.environment(), **options)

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
