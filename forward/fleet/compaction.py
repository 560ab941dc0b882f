"""Merges the small files of past days. Machines may write and readers may read meanwhile."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import msgspec

from ...core import log
from ...core.errors import BeaconError, reason
from ...core.fs.atomic import scratch_suffix
from ...core.fs.layout import state_folder
from ...core.model.times import now
from ...store.database import Database
from ...store.memory import raise_if_out_of_memory
from .layout import DATA_FILE, new_name, workspace
from .locations import Location, open_location

_MAX_BYTES = 64 * 1024 * 1024


class Summary(msgspec.Struct):
    """What one compaction did."""

    files_merged: int = 0
    files_written: int = 0
    bytes_before: int = 0
    bytes_after: int = 0


def compact(location: str) -> Summary:
    """Merge the small files in each past day's folder, and delete the originals."""
    place = open_location(location)
    sizes = place.sizes()
    summary = Summary()
    errors: list[str] = []
    database = workspace()
    with database.connection:
        for keys in _groups(sizes):
            try:
                summary.bytes_after += _merge(database, place, keys)
            except (duckdb.Error, BeaconError) as error:
                log.failure(f"cannot merge {len(keys)} files, from {keys[0]} on", error)
                raise_if_out_of_memory(error, f"merge the files in {location}")
                # If its files have gone, another compaction got there first.
                if place.sizes().keys() >= set(keys):
                    if isinstance(error, BeaconError):
                        raise
                    errors.append(f"{keys[0].rpartition('/')[0]}: {reason(error)}")
                continue
            summary.files_merged += len(keys)
            summary.files_written += 1
            summary.bytes_before += sum(sizes[key] for key in keys)
    if errors:
        raise BeaconError(
            f"merged {summary.files_merged} files, but left {len(errors)} of the folders unmerged, "
            f"such as {errors[0]}. Move any damaged file away, and run this again."
        )
    return summary


def _groups(sizes: dict[str, int]) -> Iterator[list[str]]:
    """Yield lists of small files, each from one past day's folder, that fit in one file."""
    today = now().date().isoformat()
    folders: dict[str, list[list[str]]] = defaultdict(lambda: [[]])
    group_size: dict[str, int] = defaultdict(int)
    for key, size in sorted(sizes.items()):
        parts = DATA_FILE.fullmatch(key)
        if parts and parts["day"] < today and size < _MAX_BYTES / 2:
            folder = key.rpartition("/")[0]
            if group_size[folder] + size > _MAX_BYTES:
                folders[folder].append([])
                group_size[folder] = 0
            folders[folder][-1].append(key)
            group_size[folder] += size
    return (keys for groups in folders.values() for keys in groups if len(keys) > 1)


def _merge(database: Database, place: Location, keys: list[str]) -> int:
    """Replace the files with one, and return its size.

    Until the originals are deleted their rows are only repeated, which readers allow for.
    """
    from .merging import merge_files  # It loads Polars, which the other fleet commands do not need.

    table = keys[0].split("/")[1]
    with TemporaryDirectory(dir=state_folder(), suffix=scratch_suffix()) as scratch:
        merged = Path(scratch, "merged.parquet")
        merge_files(database, table, place.fetch(keys, Path(scratch)), merged)
        # The name sorts after the originals', so a listing of S3 that misses them still finds it.
        place.put(f"{keys[0].rpartition('/')[0]}/merged-{new_name(now())}", merged)
        place.delete(keys)
        return merged.stat().st_size
