"""Scores `beacon blame` against commits that name their sessions in a trailer.

    HOME=A_SCRATCH_HOME python -m tests.real.score_blame SESSIONS.json REPOSITORY...

SESSIONS.json maps each value of the trailer to a list of session ids. Run `beacon sync` first.
Only this script reads the trailers. An answer is right if its first session is one that the
trailer names. With `--lines`, it also tries lines of each repository's worktree.
"""

import argparse
import json
import random
import subprocess
from collections import Counter
from pathlib import Path

from beacon.core.errors import BeaconError
from beacon.handoff.blame.authors import blame
from beacon.store import reading


def git(repository, *arguments):
    command = ["git", "-C", repository, *arguments]
    return subprocess.run(command, check=True, capture_output=True).stdout.decode(errors="replace")


def labelled_commits(repository, trailer, sessions_of):
    """Map each commit that has the trailer to the sessions that it names."""
    values = f"%(trailers:key={trailer},valueonly,separator=%x20)"
    listed = git(repository, "log", "--all", f"--format=%H {values}")
    return {
        commit: {session for key in keys for session in sessions_of.get(key, [])}
        for commit, *keys in map(str.split, listed.splitlines())
        if keys
    }


def sampled_lines(repository, commits, count):
    """Draw lines evenly from those that `git blame` gives to these commits."""
    lines = []
    if not commits:
        return lines
    changed = git(repository, "show", "-z", "--format=", "--name-only", *commits).split("\0")
    for path in sorted(set(git(repository, "grep", "-Ilz", "").split("\0")[:-1]) & set(changed)):
        for line in git(repository, "blame", "-lsw", "--root", "--", path).split("\n")[:-1]:
            if line[:40] in commits:
                number = line.partition(") ")[0].split()[-1]
                lines.append((f"{path}:{number}", line[:40]))
    return random.Random(0).sample(lines, min(count, len(lines)))


def tally(counts, kind, target, repository, truth, verbose):
    try:
        authors = blame(target, repository).authors
    except BeaconError as error:
        print(f"{target}: {error}")
        authors = []
    is_right = bool(authors) and authors[0].session_id in truth
    counts[kind].update(tried=1, named=len(authors[:1]), right=int(is_right))
    if authors:
        by_evidence = counts.setdefault(f"{kind}, by {authors[0].evidence}", Counter())
        by_evidence.update(tried=1, named=1, right=int(is_right))
    if verbose and not is_right:
        found = [
            (a.session_id[:13], a.evidence, a.lines, a.compared_lines, a.made_commit)
            for a in authors
        ]
        print(kind, repository, target, sorted(each[:13] for each in truth), found)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sessions", type=Path)
    parser.add_argument("repositories", nargs="+")
    parser.add_argument("--trailer", default="Entire-Checkpoint")
    parser.add_argument("--lines", type=int, default=0, help="lines to try in each repository")
    parser.add_argument("--verbose", action="store_true", help="print each miss")
    given = parser.parse_args()
    sessions_of = json.loads(given.sessions.read_text())
    with reading() as database:
        stored = {session for (session,) in database.run("SELECT session_id FROM sessions")}
    counts = {kind: Counter() for kind in ("commits", "commits of absent sessions", "lines")}
    for repository in given.repositories:
        commits = labelled_commits(repository, given.trailer, sessions_of)
        known = {commit for commit, truth in commits.items() if truth & stored}
        for commit, truth in commits.items():
            kind = "commits" if commit in known else "commits of absent sessions"
            tally(counts, kind, commit, repository, truth, given.verbose)
        for place, commit in sampled_lines(repository, known, given.lines) if given.lines else []:
            tally(counts, "lines", place, repository, commits[commit], given.verbose)
    for kind, count in sorted(counts.items()):
        print(f"{kind}: {count['tried']} tried, {count['named']} named, {count['right']} right")


if __name__ == "__main__":
    main()
