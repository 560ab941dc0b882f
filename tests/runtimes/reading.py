"""Two ways to read a scratch home: through the readers alone, which is quick, or into the store."""

import shutil
from pathlib import Path

from beacon.core.config.settings import Capture
from beacon.core.model.event import HANDOFF, Session
from beacon.ingest.pipeline import Pipeline
from beacon.runtimes.base.reader import Progress
from beacon.runtimes.registry import BY_HARNESS, reader_of
from beacon.service import run_round
from beacon.store import reading
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.transcript import marker

FIXTURES = Path(__file__).parents[1] / "fixtures"
TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
FORMATS = ("claude", "paginated", "legacy", "bare")
_PIPELINE = Pipeline(Capture())


def new_session(home, kind, session_id="s1", **settings):
    if kind == "claude":
        return ClaudeSession(home, session_id, **settings)
    return CodexSession(home, session_id, layout=kind, **settings)


def busy(session):
    session.prompt(f"Wombat one {marker('claude', 'old')}").think("Wombat two").reply("Wombat")
    session.command("wombat", "wombat", exit_code=1).read("a", "wombat").write("b", "wombat")
    session.mcp("shop", "find", {"q": "wombat"}, "wombat").todos(("Wombat", "pending"))
    return session.queued("Wombat three").compact("Wombat four").prompt("Wombat").reply("Wombat")


def lay_recording(home):
    for name in ("claude", "codex"):
        shutil.copytree(FIXTURES / "recorded" / name, home.path / f".{name}")


def lay_live(home, name):
    folder = ".claude/projects/shop" if name.startswith("claude") else ".codex/sessions"
    return home.write(f"{folder}/{name}.jsonl", (FIXTURES / f"live/{name}.jsonl").read_bytes())


def sources():
    problems = []
    found = [
        source
        for runtime in map(BY_HARNESS.get, ("claude_code", "codex_cli"))
        for source in reader_of(runtime).discover(runtime.harness, runtime.root(), problems)
    ]
    assert problems == []
    return found


class Reading:
    """Keeps each source's state between reads, and merges equal ids as the store does."""

    def __init__(self):
        self.events, self.sessions, self.states = {}, {}, {}
        self.malformed, self.drift, self.partial = 0, set(), False

    def again(self, *chosen):
        for source in chosen or sources():
            progress = Progress(*self.states.get(source.path, ()))
            for item in reader_of(BY_HARNESS[source.harness]).read(source, progress):
                for clean in _PIPELINE.process(item):
                    self._keep(clean)
            self.states[source.path] = (progress.state, progress.records)
            self.malformed += progress.malformed
            self.drift |= progress.drift
            self.partial = progress.partial
        return self

    def of(self, action, *fields, session=None):
        """The named fields of each such event, in the order of its session."""
        events = sorted(self.events.values(), key=lambda event: (event.session_id, event.position))
        rows = [
            tuple(getattr(event, field) for field in fields)
            for event in events
            if event.action.startswith(action) and session in (None, event.session_id)
        ]
        return rows if len(fields) > 1 else [value for (value,) in rows]

    def prompts(self, session=None):
        return self.of("prompt.submitted", "prompt_text", session=session)

    def links(self):
        return self.of(HANDOFF, "session_id", "source_session_id")

    def tokens(self, session=None):
        return self.of("token.usage", *TOKENS, session=session)

    def _keep(self, item):
        if isinstance(item, Session):
            known = self.sessions.get(item.session_id)
            self.sessions[item.session_id] = known.merged(item) if known else item
        elif item.action != HANDOFF or item.event_id not in self.events:
            self.events[item.event_id] = item


def read():
    return Reading().again()


def sync():
    done = run_round()
    assert done.problems == []
    return done


def sql(query):
    with reading() as database:
        return database.run(query)
