"""The first import and the store's size on the transcripts in --home, against agentsview."""

import shutil
import tempfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path

from .. import report
from ..programs import AGENTSVIEW, query
from ..workspace import MEGABYTE, WORK, BenchError, Options, progress
from .sync import agentsview_sessions, first_import

PEERS = (AGENTSVIEW,)

_FOLDERS = (".claude/projects", ".codex/sessions", ".codex/archived_sessions")
# The programs differ a little in what they count as a session, such as an empty transcript.
_LEAST_SHARE_OF_SESSIONS = 0.9


def run(options: Options) -> Iterator[report.Row]:
    if not options.home:
        raise BenchError("the suite real needs transcripts. Give --home FOLDER.")
    with copy_of_transcripts(options.home) as home:
        size = sum(file.stat().st_size for file in home.rglob("*.jsonl*"))
        yield report.figure("Transcripts", size / MEGABYTE, "MB")
        yield from first_import(home, options)
        ours = query(home, "select count(*) as held from sessions")[0]["held"]
        theirs = agentsview_sessions(home) if options.peers else ours
        if not ours:
            raise BenchError(f"Beacon found no session in {options.home}. Give another --home.")
        if min(ours, theirs) < _LEAST_SHARE_OF_SESSIONS * max(ours, theirs):
            raise BenchError(
                f"Beacon took in {ours} sessions and agentsview {theirs}, so their figures "
                "cannot be compared. Give another --home, or --no-peers."
            )
        against = f"{theirs:,} ({AGENTSVIEW.name})" if options.peers else ""
        yield report.Row("Sessions", f"{ours:,}", against)


@contextmanager
def copy_of_transcripts(home: Path) -> Generator[Path]:
    """Yield a private, temporary home that has only the transcripts of this one.

    Both programs write into their home, so neither is ever given the real one.
    """
    if not (folders := [name for name in _FOLDERS if (home / name).is_dir()]):
        raise BenchError(
            f"{home} has none of {', '.join(_FOLDERS)}. Give --home the folder that holds them."
        )
    progress(f"copying the transcripts in {home}")
    with tempfile.TemporaryDirectory(prefix="beacon-bench-", dir=WORK) as copy:
        try:
            for name in folders:
                shutil.copytree(home / name, Path(copy, name), ignore_dangling_symlinks=True)
        except OSError as error:
            raise BenchError(
                f"cannot copy the transcripts in {home}: {str(error)[:500]}. "
                f"Check their permissions, and the free space in {WORK}."
            ) from error
        yield Path(copy)
