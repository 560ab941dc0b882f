"""Follows a page's blocks in order, as its reader would, in a home that holds the demo's sample."""

import doctest
import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from beacon.core.config.settings import Config, load_config
from beacon.core.fs.layout import config_path
from beacon.rules.expression import condition_sql
from beacon.runtimes.names import runtime_named
from beacon.store.queries import user_sql
from tests.deploy.conftest import Machine
from tests.docs import tree
from tests.fleet.cluster import CATALOG
from tests.package.project import PROJECT

ONLY_PARSED = {
    "dashboard": "runs until it is stopped",
    "endpoint serve": "runs until it is stopped",
    "remote pair": "needs an origin in the config",
    "terminal setup": "needs npm",
}
ONLY_PARSED_WITH = {
    "--watch": "runs until it is stopped",
    "--dashboard": "runs until it is stopped",
    "--trino": "needs Trino",
    "s3://": "needs S3",
}

REHEARSED = {"handoff resume": "--print", "run": "--print", "endpoint install": "--dry-run"}
"""They would start an agent or a service, so they are run with the flag that stops short of it."""

INSTALLING = {
    "python3 -m venv ~/.beacon/venv && ~/.beacon/venv/bin/pip install .",
    "rm -rf build && ~/.beacon/venv/bin/pip install --upgrade .",
    'export PATH="$HOME/.beacon/venv/bin:$PATH"',
}
"""They need pip's index. `make test-package` tests installing."""

TARGETS = set(re.findall(r"^([a-z-]+):", (PROJECT / "Makefile").read_text(), re.MULTILINE))


class Reader:
    def __init__(self, home, monkeypatch):
        self.home = home
        machine = Machine(home.path.parent / "machine")
        for program in ("cat", "git"):
            (machine.bin / program).symlink_to(shutil.which(program))
        for agent in ("claude", "codex"):
            (machine.bin / agent).symlink_to(shutil.which("false"))
        monkeypatch.setenv("PATH", str(machine.bin))
        monkeypatch.chdir(_lay_sample(home))
        (home.path / ".beacon/venv").mkdir(parents=True)
        (home.path / ".beacon/venv/bin").symlink_to(machine.bin)
        self._names = {}

    def follow(self, block):
        check = getattr(self, f"_{block.language}_block", None)
        assert check, f"nothing checks a block marked `{block.language}`:\n{block.text}"
        check(block.text)

    def _sh_block(self, text):
        while text.strip():
            command, text = _first_command(text)
            self._run(command)

    def _console_block(self, text):
        before, *entries = re.split(r"^\$ ", text, flags=re.MULTILINE)
        assert entries
        assert not before
        for command, shown in map(_first_command, entries):
            assert self._run(command) == shown

    def _crontab_block(self, text):
        for line in text.splitlines():
            assert self._shell(line.split(maxsplit=5)[5]) == ""

    def _sql_block(self, text):
        assert user_sql.query(text).rows, f"this finds nothing in the sample:\n{text}"

    def _toml_block(self, text):
        """Nothing is sent, and the file is not left for a later command to act on."""
        if "[[exceptions]]" in text:
            self.home.run("rules", "lint", self.home.write("exceptions.toml", text))
            return
        self.home.configure(text)
        config = load_config()
        assert config != Config()
        for destination in config.forward:
            assert not destination.filter or condition_sql(destination.filter)
        config_path().unlink()

    def _yaml_block(self, text):
        assert self.home.run("rules", "lint", self.home.write("a.rule.yaml", text)).stderr == ""

    def _markdown_block(self, text):
        draft = self.home.write("draft.md", text)
        saved = self.home.run("handoff", "save", "--file", draft, "--slug", "example").stdout
        assert text.splitlines()[0] in Path(saved.strip()).read_text()

    def _pycon_block(self, text):
        example = doctest.DocTestParser().get_doctest(text, self._names, "example", None, 0)
        failed, attempted = doctest.DocTestRunner(verbose=False).run(example, clear_globs=False)
        self._names = example.globs
        assert attempted
        assert not failed

    def _python_block(self, text):
        """A file of the made-up runtime, which `test_contributing.py` runs."""
        compile(text, example_file(text), "exec")

    def _json_block(self, text):
        json.loads(text)

    def _properties_block(self, text):
        """The settings that `make test-fleet` gives Trino."""
        assert set(text.splitlines()) <= set(CATALOG.splitlines())

    def _text_block(self, text):
        assert not re.search(r"^(\$ )?beacon ", text, re.MULTILINE), "mark it `sh` or `console`"

    def _run(self, command):
        """What it printed, or None if it was not run."""
        if command in INSTALLING:
            return None
        program, *arguments = shlex.split(command.partition("<<")[0], comments=True)
        if program == "make":
            assert arguments[0] in TARGETS
            return None
        if program == "cat":
            return self._shell(command)
        assert program == "beacon", f"nothing checks `{command}`"
        return self._beacon([os.path.expanduser(argument) for argument in arguments])

    def _beacon(self, arguments):
        name = tree.parse(arguments)
        if name in ONLY_PARSED or any(a.startswith(tuple(ONLY_PARSED_WITH)) for a in arguments):
            return None
        if arguments == ["handoff", "resume"]:
            assert "name a session" in self.home.run(*arguments, code=1, input="").stderr
            return None
        if name in REHEARSED:
            arguments.insert(len(name.split()), REHEARSED[name])
        return self.home.run(*arguments, input="").stdout

    def _shell(self, command):
        done = subprocess.run(["/bin/sh", "-ec", command], capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout


def example_file(text):
    """Return the path that a `python` block gives in its first line."""
    found = re.match(r"# (runtimes/acme/\w+\.py)\n", text)
    assert found, f"nothing runs this block:\n{text}"
    return found[1]


def _lay_sample(home):
    """Returns its project, which is moved to a folder that exists."""
    project = home.write("shop/cart.py", "").parent
    for folder in (PROJECT / "service/sample").iterdir():
        for file in folder.rglob("*.jsonl"):
            content = file.read_bytes().replace(b"/home/dev/shop", bytes(project))
            home.write(runtime_named(folder.name).root() / file.relative_to(folder), content)
    return project


def _first_command(text):
    """And the text after it. A command goes on to the end of its quotes or its here-document."""
    found = re.match(r"""\s*(.*<<'EOF'\n(?s:.*?)\nEOF|(?:#.*|"[^"]*"|'[^']*'|[^"'\n])+)\n""", text)
    assert found, f"a quote is not closed:\n{text}"
    return found[1], text[found.end() :]
