"""Lists the copies of stored text that Beacon cannot change, so that the user can be warned."""

from collections.abc import Iterable
from typing import Literal

import msgspec

from ...core.config.destinations import DesktopSink
from ...core.config.settings import Config
from ...forward.sinks.send import describe
from ...store.database_copies import known_copies
from ...store.old_copies import old_copies


class Copy(msgspec.Struct):
    """A place outside the store that may still hold the text."""

    kind: Literal["old_copy", "kept_copy", "backup", "forwarded", "alerts", "transcript", "unread"]
    place: str


def out_of_reach(config: Config, transcripts: Iterable[str] = ()) -> list[Copy]:
    """Return the store's old copies and backups, the destinations, sinks and given transcripts."""
    sinks = enumerate(config.alerts.sinks, 1)
    return [
        *(Copy("kept_copy" if old.kept_because else "old_copy", old.path) for old in old_copies()),
        *(Copy("backup", str(path)) for path in known_copies()),
        *(Copy("forwarded", f"{each.kind} {each.address}".strip()) for each in config.forward),
        *(
            Copy("alerts", describe(*each))
            for each in sinks
            if not isinstance(each[1], DesktopSink)
        ),
        *(Copy("transcript", path) for path in sorted(set(transcripts))),
    ]
