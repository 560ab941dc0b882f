"""A real repository whose commits come an hour after the sessions that the builders write."""

import os
import subprocess

from beacon.handoff.blame.authors import blame
from tests.support.claude import ClaudeSession
from tests.support.store import sync

LATER = "2026-12-01T10:00:00Z"


def code(name, count=6):
    return "".join(f"{name}_{n} = compute_{name}(cart, step={n})\n" for n in range(count))


class Shop:
    def __init__(self, home, name="shop"):
        self.home, self.root = home, home.path / name
        self.root.mkdir()
        self.git("init", "-b", "main")

    def git(self, *arguments, at=LATER, check=True):
        identity = ("-c", "user.name=Dev", "-c", "user.email=dev@example.test")
        dates = {"GIT_AUTHOR_DATE": at, "GIT_COMMITTER_DATE": at}
        command = ["git", "-C", self.root, *identity, *arguments]
        done = subprocess.run(command, env=os.environ | dates, check=check, capture_output=True)
        return done.stdout.decode().strip()

    def write(self, files):
        for name, text in files.items():
            self.home.write(self.root / name, text)

    def commit(self, files=None, subject="Change the shop", at=LATER):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", subject, at=at)
        return self.git("rev-parse", "HEAD")

    def session(self, name, prompt="Add the totals to the cart.", kind=ClaudeSession, **more):
        return kind(self.home, name, **{"cwd": self.root} | more).prompt(prompt)

    def blame(self, target="HEAD"):
        sync()
        return blame(target, str(self.root)).authors

    def named(self, target="HEAD"):
        return [(author.session_id, author.evidence) for author in self.blame(target)]
