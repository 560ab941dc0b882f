"""Lists the suites. Each is one module, whose docstring is its line in `--help`."""

from collections.abc import Iterator
from typing import Protocol

from ..programs import Program
from ..report import Row
from ..workspace import Options
from . import (
    archive,
    briefs,
    chains,
    clients,
    correlations,
    cursors,
    dashboard,
    exports,
    growth,
    links,
    live,
    many,
    pulling,
    real,
    rules,
    scale,
    sync,
    terminals,
)


class Suite(Protocol):
    @property
    def PEERS(self) -> tuple[Program, ...]: ...

    def run(self, options: Options) -> Iterator[Row]: ...


SUITES: dict[str, Suite] = {
    "sync": sync,
    "real": real,
    "links": links,
    "chains": chains,
    "scale": scale,
    "growth": growth,
    "clients": clients,
    "exports": exports,
    "pulling": pulling,
    "rules": rules,
    "correlations": correlations,
    "briefs": briefs,
    "dashboard": dashboard,
    "archive": archive,
    "terminals": terminals,
    "many": many,
    "cursors": cursors,
    "live": live,
}
