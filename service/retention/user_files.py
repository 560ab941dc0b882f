"""Chooses the files that `beacon backup --all` takes, and puts them back in a restore.

These are the files in Beacon's folder that cannot be rebuilt and that suit another machine too.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import TypeVar

import msgspec

from ...core.errors import BeaconError, reason
from ...core.fs import layout
from ...core.fs.files import replace_file
from ...core.fs.locks import locked
from ...core.fs.state import DamagedRecord, save_state
from ...handoff.notes.draft import Draft
from ...handoff.notes.storage import remove_notes
from ...store.backups import SavedFile
from ...store.issued_briefs import Issued
from ...store.link_records import LinkChoices
from ...store.tombstone_backup import Forgotten
from .side_files import mentions_any

_NOTES_LOCK_SECONDS = 30
_NOTE = re.compile(r"\d.*\.md")

R = TypeVar("R", Forgotten, Issued, LinkChoices)


def files_to_back_up() -> Iterator[SavedFile]:
    """Yield the files, except hidden ones, which are locks, scratch files and refused drafts."""
    # A restore refuses a damaged record, so the backup must fail while it can still be mended.
    Forgotten.load()
    LinkChoices.load()
    with locked(layout.notes_lock_path(), _NOTES_LOCK_SECONDS):
        for path in (*_single_files(), *(p for top in _folders() for p in _files_below(top))):
            if path.is_file():
                name = path.relative_to(layout.beacon_home()).as_posix()
                yield SavedFile(name, path.read_bytes(), path.stat().st_mtime_ns)


def _single_files() -> tuple[Path, ...]:
    return layout.config_path(), layout.forgotten_path(), layout.link_choices_path()


def _folders() -> tuple[Path, ...]:
    return layout.notes_folder(), layout.rules_folder(), layout.issued_briefs_folder()


def _files_below(top: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(top, onerror=refuse) if top.exists() else ():
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


class FilesToRestore:
    """A backup's files. Creating this checks them all, and changes nothing."""

    def __init__(self, files: list[SavedFile], backup: Path) -> None:
        self._backup = backup
        self._files = {self._place_of(file.name): file for file in files}
        self.has_config = layout.config_path() in self._files
        self.forgotten = self._take_record(layout.forgotten_path(), Forgotten)
        self._links = self._take_record(layout.link_choices_path(), LinkChoices)
        issued = [path for path in self._files if path.parent == layout.issued_briefs_folder()]
        self._issued = {path: self._brief_record(path) for path in issued}
        self.written: list[str] = []
        self.kept_in: Path | None = None

    def put_back(self, forgotten: Forgotten, keep_in: Path) -> None:
        """Put back all but the config. A file that is replaced is first copied to `keep_in`."""
        self._merge_links(keep_in)
        for path, record in self._issued.items():
            source = record and (record.source_harness, record.source_session_id)
            if record and source not in forgotten.sessions and not path.exists():
                save_state(path, record)
                self.written.append(f"{path.parent.name}/{path.name}")
        origins: set[str] = set()
        if others := self._files.keys() - {layout.config_path()}:
            with locked(layout.notes_lock_path(), _NOTES_LOCK_SECONDS):
                # A project's `LATEST` comes after its notes in this order, as it does in a save.
                for path in sorted(others - self._outdated()):
                    is_note = path.parent.parent == layout.notes_folder() and _NOTE.match(path.name)
                    if self._write(path, self._files[path], keep_in) and is_note:
                        text = self._files[path].content.decode(errors="replace")
                        origins.add(Draft(text).origin())
        if origins := set(filter(mentions_any(forgotten.sessions), origins)):
            remove_notes(origins.__contains__, ())
            self.written = [name for name in self.written if (layout.beacon_home() / name).exists()]

    def put_back_config(self, keep_in: Path) -> None:
        if self.has_config:
            self._write(layout.config_path(), self._files[layout.config_path()], keep_in)

    def _place_of(self, name: str) -> Path:
        """Return where the file goes. Refuse any place that a backup takes no files from."""
        home, relative = layout.beacon_home(), PurePosixPath(name)
        path = home / relative
        is_plain = "\0" not in name and not any(part.startswith(".") for part in relative.parts)
        is_known = path in _single_files() or not set(path.parents).isdisjoint(_folders())
        if relative.is_absolute() or not (is_plain and is_known):
            raise self._refusal(f"it holds {name!r}, which is not a file that Beacon backs up")
        if os.path.isdir(path):
            raise self._refusal(f"its file {name} is a folder here")
        real = Path(os.path.realpath(path.parent))
        if not real.is_relative_to(os.path.realpath(home)):
            raise self._refusal(f"{path.parent} leads to {real}, which is outside {home}")
        return path

    def _refusal(self, cause: str) -> BeaconError:
        return BeaconError(
            f"cannot restore {self._backup}: {cause}. Nothing was changed. "
            "`--store-only` restores the store without the files."
        )

    def _take_record(self, path: Path, shape: type[R]) -> R:
        """Decode one of the records that are merged, and so are not written as they are."""
        fresh = shape()
        if not (file := self._files.pop(path, None)):
            return fresh
        try:
            record = msgspec.json.decode(file.content, type=shape)
        except ValueError as error:
            raise self._refusal(f"its {file.name} is damaged: {reason(error)}") from error
        if record.version != fresh.version:
            raise self._refusal(f"its {file.name} is from a newer Beacon")
        return record

    def _brief_record(self, path: Path) -> Issued | None:
        """Return the brief's record, or None if it is damaged. A sync skips such a record too."""
        try:
            record = self._take_record(path, Issued)
        except BeaconError:
            return None
        return record if path.name == f"{record.brief_id}.json" else None

    def _merge_links(self, keep_in: Path) -> None:
        """Add the backup's choices on the pairs for which this machine has none."""
        if self._links == LinkChoices():
            return
        try:
            merged = LinkChoices.load()
        except DamagedRecord:
            merged = LinkChoices()
        chosen = merged.unlinked | {pair for pair, _ in merged.linked}
        linked = [each for each in self._links.linked if each[0] not in chosen]
        unlinked = self._links.unlinked - chosen
        if linked or unlinked:
            merged.linked += linked
            merged.unlinked |= unlinked
            path = layout.link_choices_path()
            self._write(path, SavedFile(path.name, msgspec.json.encode(merged), None), keep_in)

    def _outdated(self) -> set[Path]:
        """Return the pointers and decisions of the projects that have saved more notes since."""
        outdated: set[Path] = set()
        for pointer, file in self._files.items():
            if pointer.match(f"{layout.notes_folder().name}/*/LATEST") and pointer.is_file():
                then, current = (
                    pointer.parent / os.path.basename(os.fsdecode(content).strip())
                    for content in (file.content, pointer.read_bytes())
                )
                if os.path.isfile(then) and os.path.isfile(current) and current not in self._files:
                    outdated |= {pointer, pointer.with_name("DECISIONS.md")}
        return set(filter(os.path.exists, outdated))

    def _write(self, path: Path, file: SavedFile, keep_in: Path) -> bool:
        """Write the file, unless it is already there. Return whether it was written."""
        if path.exists():
            if (current := path.read_bytes()) == file.content:
                return False
            replace_file(keep_in / file.name, current)
            self.kept_in = keep_in
        replace_file(path, file.content)
        # Where a project has several folders of notes, the time of `LATEST` chooses between them.
        if file.modified_ns:
            os.utime(path, ns=(file.modified_ns, file.modified_ns))
        self.written.append(file.name)
        return True
