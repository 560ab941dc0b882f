"""Find damage in the store's file, tell it from other faults, and say how to recover."""

import re
import shlex
from contextlib import suppress
from pathlib import Path

from ..core import log
from ..core.errors import BeaconError, reason
from ..core.fs.layout import store_path
from .database import Database
from .database_copies import BEFORE_RESTORE, known_copies

# These errors quote a value of a row or of a query, which may hold any words.
_ABOUT_A_VALUE = re.compile("(Binder|Catalog|Conversion|Invalid Input|Parser) Error")
_DAMAGE = re.compile(
    "Corrupt (database|WAL)|Could not read enough bytes|Serialization Error|not a valid DuckDB"
)


class DamagedStore(BeaconError):
    """The store's file does not hold what was written to it."""


def is_damage(error: Exception) -> bool:
    """Return whether DuckDB's error says that a database file is damaged."""
    return bool(_DAMAGE.search(cause := reason(error))) and not _ABOUT_A_VALUE.match(cause)


def damaged_store(error: Exception, verb: str = "open") -> DamagedStore:
    return DamagedStore(
        f"cannot {verb} the store {store_path()}: {reason(error).rstrip('.')}. It is damaged, and "
        f"was left unchanged. {how_to_restore()}"
    )


def how_to_restore() -> str:
    afresh = "move it away and run `beacon sync` to read what the agents still have."
    if backup := _newest_backup():
        command = shlex.join(["beacon", "restore", str(backup)])
        return f"Run `{command}` to restore the newest backup, or {afresh}"
    return f"Run `beacon restore FILE` if you have a backup, or {afresh}"


def read_every_table(database: Database) -> None:
    """Read every block that is in use, since DuckDB verifies a checksum only on reading it."""
    for (table,) in database.run(
        """SELECT format('"{}"."{}"', schema_name, replace(table_name, '"', '""'))
        FROM duckdb_tables() WHERE database_name = current_database()"""
    ):
        with log.timed(f"checking the table {table}"):
            # DuckDB reads 2,048 rows at once, and two columns of long text would not fit in memory.
            for column in database.columns(table):
                name = column.name.replace('"', '""')
                database.run(f'SELECT bit_xor(hash("{name}")) FROM {table}')


def _newest_backup() -> Path | None:
    """Return the newest copy, except those that a restore replaced, which are often damaged."""
    dated: list[tuple[float, Path]] = []
    with suppress(BeaconError):  # The list of copies may be damaged too.
        for path in known_copies():
            if path.suffix != ".wal" and not path.name.startswith(BEFORE_RESTORE):
                with suppress(OSError):
                    dated.append((path.stat().st_mtime, path))
    return max(dated)[1] if dated else None
