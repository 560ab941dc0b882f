"""Finds out why the store is empty, for the macro `empty_store`."""

from ..core.fs import spool
from ..runtimes.registry import RUNTIMES
from ..sync.status import find_history
from ..sync.targets import Target


def history_on_disk() -> dict[str, object]:
    """Return what `beacon status` finds in each runtime's folder, and in the spool."""
    warnings: list[str] = []
    runtimes = {runtime.harness: find_history(Target.of(runtime), warnings) for runtime in RUNTIMES}
    return {"runtimes": runtimes, "warnings": warnings, "payloads": len(spool.entries())}
