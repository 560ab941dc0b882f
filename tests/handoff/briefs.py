"""Briefs made in this process, which is far quicker than the command."""

import os
import subprocess
from unittest.mock import patch

from click.testing import CliRunner

from beacon.cli.handoff import handoff
from beacon.handoff.export.briefing import Briefing
from beacon.sync.catalog import Catalog
from benchmarks.probes import sections_of
from tests.support.transcript import marker


def brief(session, carry=None, **options):
    return Briefing(Catalog(), getattr(session, "id", session), **options).brief(carry).text


def sections(session, carry=None, **options):
    return sections_of(brief(session, carry, **options))


def handing_over(source):
    return f"Read the brief at /b.md and confirm the task.\n\n{marker(source.harness, source.id)}"


def run_here(home, *arguments):
    """What `beacon handoff ...` prints."""
    with patch.dict(os.environ, HOME=str(home)):
        done = CliRunner().invoke(handoff, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def git(folder, *arguments):
    identity = ("-c", "user.name=Dev", "-c", "user.email=dev@example.test")
    command = ["git", "-C", folder, *identity, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def repository(home):
    root = home.write("shop/cart.py", "total = 1\n").parent
    git(root, "init", "-b", "main")
    git(root, "add", ".")
    git(root, "commit", "-m", "Begin")
    return root
