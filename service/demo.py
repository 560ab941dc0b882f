"""Sets up a temporary home with a few sample transcripts in real formats, for `beacon demo`."""

import shutil
import tempfile
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

from ..core.model.finding import SEVERITIES, Finding
from ..handoff.export.briefing import Briefing
from ..runtimes.environment import folders_of
from ..runtimes.names import runtime_named
from ..store import reading
from ..store.alerts import listed_alerts, with_events
from ..sync.catalog import Catalog

LINEAGE_SQL = """\
SELECT depth, harness, substr(session_id, 1, 8) AS session, prompts, commands, file_changes
FROM lineage JOIN sessions USING (harness, session_id)
ORDER BY root_session_id, depth"""

SAMPLE_SESSION = "11b4dbff"

_SAMPLE = Path(__file__).with_name("sample")


@contextmanager
def sample_home() -> Generator[Path]:
    """Make a temporary folder this process's only home during the block, and then delete it."""
    with tempfile.TemporaryDirectory(prefix="beacon-demo-") as home, folders_of({"HOME": home}):
        for folder in _SAMPLE.iterdir():
            root = runtime_named(folder.name).root()
            for file in folder.rglob("*.jsonl"):
                copy = root / file.relative_to(folder)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
        yield Path(home)


def most_severe_alert() -> Finding:
    with reading() as database:
        alerts = with_events(database, listed_alerts(database))
        return max(alerts, key=lambda alert: SEVERITIES.index(alert.severity))


def delete_sample_transcripts(home: Path) -> list[Path]:
    """Delete the sample session's files, as Claude Code would. Return their paths within `home`."""
    catalog = Catalog()
    files = [Path(source.path) for source in catalog.sources()[catalog.resolve(SAMPLE_SESSION)]]
    # This comes first, so that nothing outside the scratch home can be deleted.
    relative_paths = [file.relative_to(home) for file in files]
    for file in files:
        file.unlink()
    return relative_paths


def sample_brief() -> str:
    return Briefing(Catalog(), SAMPLE_SESSION, target="codex_cli").brief("distilled").text
