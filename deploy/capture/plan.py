"""Gathers changes to other programs' files in memory, and then writes them together."""

import os
import stat
from collections.abc import Generator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from ...core import log
from ...core.errors import BeaconError, reason
from ...core.fs.files import cannot_write, replace_file
from ...core.fs.layout import backups_folder, ledger_path
from ...runtimes.base.settings import HookHistory
from ...runtimes.base.spec import Runtime
from . import formats
from .ledger import Ledger, LedgerEntry, read_ledger
from .tables import Table, table_at
from .versions import Copy, oldest_copy

DEFAULT_PORTS = (4317, 4318)
_MAX_FILE_SIZE = 64 << 20


class FileChanges:
    """A plan of edits to files, with the ledger that will record them."""

    def __init__(self) -> None:
        self.ledger = read_ledger()
        self.notes: list[str] = []
        """What was left alone, and why."""
        self.steps: list[str] = []
        """What the user must still do."""
        self.backup: Path | None = None
        self._oldest_copies: dict[str, Copy] = {}
        self._found: dict[Path, bytes | None] = {}
        self._wanted: dict[Path, bytes | None] = {}

    def oldest_copy(self, runtime: Runtime, history: HookHistory) -> Copy:
        """Return the agent's oldest copy. Its programs are asked only once for each plan."""
        if runtime.harness not in self._oldest_copies:
            self._oldest_copies[runtime.harness] = oldest_copy(runtime, history)
        return self._oldest_copies[runtime.harness]

    def read(self, path: Path) -> bytes | None:
        """Return the file's content as the plan would leave it, or None if it would not exist."""
        if path not in self._found:
            self._found[path] = _read(path)
        return self._wanted.get(path, self._found[path])

    def write(self, path: Path, content: bytes | None) -> None:
        """Plan the file's new content. None removes the file."""
        self.read(path)
        self._wanted[path] = content

    def settings(self, path: Path) -> Table:
        return formats.parse(path, self.read(path))

    def claimed(self, path: Path, piece: str) -> Table | None:
        """Return the values that `piece` set in the file, or None if the ledger has no record."""
        entry = self.ledger.files.get(str(path))
        return entry.claims.get(piece) if entry else None

    def put(self, path: Path, piece: str, data: Table, values: Table | None = None) -> None:
        """Plan to save settings that now hold `piece`, and record that it set `values`."""
        entry = self.ledger.files.setdefault(str(path), LedgerEntry(self.read(path)))
        entry.claims[piece] = values or {}
        if data != self.settings(path):
            self.write(path, formats.render(path, self.read(path), data))

    def take(self, path: Path, piece: str, data: Table, emptied: Sequence[Sequence[str]]) -> None:
        """Plan to save settings that no longer hold `piece`.

        `emptied` lists the tables that this may have left empty. If only the layout then differs
        from the original file, the original's bytes are restored.
        """
        recorded = self.ledger.files.get(str(path))
        entry = recorded or LedgerEntry(None)
        entry.claims.pop(piece, None)
        if not entry.claims:
            self.ledger.files.pop(str(path), None)
        if data == self.settings(path):
            return
        original = formats.parse(path, entry.original)
        for keys in emptied:
            _prune(data, keys, original)
        content = formats.render(path, self.read(path), data)
        undone = recorded and formats.differ_only_in_layout(path, content, entry.original or b"")
        self.write(path, entry.original if undone else content)

    def changes(self) -> dict[Path, str]:
        """Return `create`, `change` or `remove` for each file that would change."""
        return {
            path: "remove" if new is None else "create" if self._found[path] is None else "change"
            for path, new in self._wanted.items()
            if new != self._found[path]
        }

    def will_make_folder(self, folder: Path) -> None:
        """Record the folder and its parents, if missing, so that uninstalling removes them."""
        missing = (str(each) for each in (folder, *folder.parents) if not each.exists())
        self.ledger.made_folders = sorted({*self.ledger.made_folders, *missing})

    def apply(self) -> None:
        with self.applied():
            pass

    @contextmanager
    def applied(self) -> Generator[None]:
        """Back up, then write every file. If that or the block fails, put everything back."""
        changes = self.changes()
        for path in changes:
            if _read(path) != self._found[path]:
                raise BeaconError(f"{path} was changed just now by another program. Try again.")
            if path.exists() and not os.access(path, os.W_OK):
                raise formats.cannot_edit(path, "it is read-only")
            self.will_make_folder(path.parent)
        self._back_up([path for path in changes if self._found[path] is not None])
        with ExitStack() as undo:
            undo.callback(self._remove_empty_folders)
            undo.callback(_write_or_remove, ledger_path(), _read(ledger_path()))
            # The ledger is saved first, so that a crash leaves no change unrecorded.
            if self.ledger.files.keys() - read_ledger().files.keys():
                self._save_ledger()
            for path, action in changes.items():
                log.debug("%s %s", action, path)
                _write_or_remove(path, self._wanted[path])
                undo.callback(_write_or_remove, path, self._found[path])
            yield
            # An install keeps empty folders, since the one for the service's log starts out empty.
            if self.ledger.ports is None or "remove" in changes.values():
                self._remove_empty_folders()
            self._save_ledger()
            undo.pop_all()

    def _save_ledger(self) -> None:
        _write_or_remove(
            ledger_path(), None if self.ledger == Ledger() else msgspec.json.encode(self.ledger)
        )

    def _back_up(self, paths: list[Path]) -> None:
        folder = backups_folder() / f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}"
        for path in paths:
            self.backup = folder
            replace_file(folder / path.relative_to(path.anchor), self._found[path] or b"")

    def _remove_empty_folders(self) -> None:
        for folder in reversed(self.ledger.made_folders):
            with suppress(OSError):
                os.rmdir(folder)
        self.ledger.made_folders = list(filter(os.path.isdir, self.ledger.made_folders))


def _prune(data: Table, keys: Sequence[str], original: Table) -> None:
    """Drop the empty containers along `keys`, except those that the user had."""
    for depth in reversed(range(len(keys))):
        parent, key = table_at(data, keys[:depth]) or {}, keys[depth]
        had = table_at(original, keys[:depth]) or {}
        if parent.get(key) in ({}, []) and key not in had:
            del parent[key]


def _read(path: Path) -> bytes | None:
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_FILE_SIZE + 1)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise formats.cannot_edit(path, reason(error)) from error
    log.debug("read %s: %d bytes", path, len(content))
    if len(content) > _MAX_FILE_SIZE:
        raise formats.cannot_edit(
            path, f"it is larger than the limit of {_MAX_FILE_SIZE >> 20} MiB"
        )
    return content


def _write_or_remove(path: Path, content: bytes | None) -> None:
    # A symbolic link is followed, so that a file kept with the user's dotfiles stays there.
    target = path.resolve()
    try:
        if content is None:
            target.unlink(missing_ok=True)
        else:
            mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o600
            replace_file(target, content, mode)
            target.chmod(mode)
    except OSError as error:
        raise cannot_write(path, error) from error
