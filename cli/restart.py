"""Restarts the process when it needs a setting that is read only at startup."""

import os
import resource
import sys


def restart_if_needed() -> None:
    needed: dict[str, str] = {}
    # Agents write paths as UTF-8 whatever the locale, and DuckDB accepts only UTF-8 paths.
    if sys.getfilesystemencoding() != "utf-8":
        needed["PYTHONUTF8"] = "1"
    # glibc reserves 64 MiB of addresses for each thread, and `ulimit -v` counts them as used.
    if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        needed["MALLOC_ARENA_MAX"] = os.environ.get("MALLOC_ARENA_MAX", "1")
        # DuckDB's allocator would keep the addresses of the memory that it has freed.
        needed["DUCKDB_JE_MALLOC_CONF"] = os.environ.get("DUCKDB_JE_MALLOC_CONF", "retain:false")
        # The same goes for Polars, which also starts several threads for each core.
        needed["_RJEM_MALLOC_CONF"] = os.environ.get("_RJEM_MALLOC_CONF", "retain:false")
        needed["POLARS_MAX_THREADS"] = os.environ.get("POLARS_MAX_THREADS", "1")
    if not needed.items() <= os.environ.items():
        command = [sys.executable, "-X", "utf8", *sys.orig_argv[1:]]
        os.execve(sys.executable, command, {**os.environ, **needed})
