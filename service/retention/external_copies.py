"""Lists the copies of stored text that Beacon cannot change, so that the user can be warned."""

from collections.abc import Iterable
from typing import Literal

import msgspec

from ...core.config.destinations import DesktopSink
from ...core.config.settings import Config
from ...forward.sinks.send import describe
from ...store.database_copies import known_copies


class Copy(msgspec.Struct):
    """A place outside the store that may still hold the text."""

    kind: Literal["backup", "forwarded", "alerts", "transcript", "unread"]
    place: str


def out_of_reach(config: Config, transcripts: Iterable[str] = ()) -> list[Copy]:
    """Return the known backups, the destinations, the alert sinks and the given transcripts."""
    sinks = enumerate(config.alerts.sinks, 1)
    return [
        *(Copy("backup", str(path)) for path in known_copies()),
        *(Copy("forwarded", f"{each.kind} {each.address}".strip()) for each in config.forward),
        *(
            Copy("alerts", describe(*each))
            for each in sinks
            if not isinstance(each[1], DesktopSink)
        ),
        *(Copy("transcript", path) for path in sorted(set(transcripts))),
    ]
