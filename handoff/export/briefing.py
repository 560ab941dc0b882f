"""Loads one session for a handoff, and gives its brief, its fork points and a cost estimate."""

from datetime import datetime
from functools import cached_property
from hashlib import sha256
from itertools import accumulate

import msgspec

from ...core.config.settings import CARRIES, Carry, load_config
from ...core.errors import BeaconError
from ...core.fs.layout import config_path
from ...core.model import event as ev
from ...core.model.marker import new_brief_id
from ...core.model.prices import context_window, rates_of
from ...core.model.times import now
from ...runtimes.launchers import LAUNCHER_OF
from ...sync.catalog import Catalog, Entry
from ..brief.document import Brief, Subject, write_brief
from ..brief.estimate import Mode, Stay, cost_of_staying, priced_modes
from ..brief.markdown import stamp
from ..brief.messages import as_of, fork_point, messages_of
from ..brief.tiers import counterpart
from .history_loader import load_earlier, load_history
from .worktree_state import describe_worktree, project_folder


class StalePreview(BeaconError):
    """The brief would no longer be the one that the user saw."""


class ForkPoint(msgspec.Struct):
    """One message of a session, as a place after which the session might be forked."""

    index: int
    id: str
    role: str
    time: datetime | None
    stable: bool
    reason: str | None
    cumulative_share: float
    """The share of the session's text that a fork here keeps."""
    tool_calls: int
    preview: str


class Estimate(msgspec.Struct, omit_defaults=True, kw_only=True):
    """What each carry mode would cost on the target, and what staying would cost."""

    session: Entry
    target: str
    source_model: str | None = None
    target_model: str | None = None
    context_window: int | None = None
    fork_message: int | None = None
    modes: list[Mode]
    stay: Stay | None = None
    warnings: list[str]


class Briefing:
    """A session that has been loaded for a handoff. Nothing here writes a file."""

    def __init__(
        self,
        catalog: Catalog,
        wanted: str,
        *,
        harness: str | None = None,
        target: str | None = None,
        from_message: int | None = None,
        from_time: datetime | None = None,
    ) -> None:
        self.config = load_config()
        if not self.config.handoff.enabled:
            raise BeaconError(f"handoffs are turned off. Set [handoff] enabled in {config_path()}.")
        self.catalog, self.target = catalog, target
        key = catalog.resolve(wanted, harness)
        history = load_history(catalog, key)
        if not history:
            raise BeaconError(f"the session {key[1]} cannot be read, and was never synced.")
        self.history = history
        self.fork = fork_point(history, from_message, from_time)
        is_archived = history.origin == "runtime_log"
        self.entry = Entry.of(
            history.session, history.updated_at, archived=is_archived, host=history.host
        )

    def brief(self, carry: Carry | None = None) -> Brief:
        """Make a brief with a new id. The default for `carry` comes from the config."""
        settings = self.config.handoff
        return write_brief(self._subject, new_brief_id(), carry or settings.default_carry, settings)

    def token_of(self, brief: Brief) -> str:
        """Return a hash of the brief's text, without its id and the time when it was written."""
        written = f"- Brief written: {stamp(self._subject.written_at)}\n"
        text = brief.text.replace(brief.id, "", 1).replace(written, "", 1)
        return sha256(text.encode()).hexdigest()

    def require_as_previewed(self, carry: Carry | None, token: str) -> None:
        """Raise unless the brief has that token. Later briefs come from the same snapshot."""
        if self.token_of(self.brief(carry)) != token:
            raise StalePreview(
                "the session has moved on since the preview, or its working tree has changed, so "
                "nothing was written. Refresh the preview, and try again."
            )

    def points(self) -> list[ForkPoint]:
        """Return the session's messages, each with whether a fork can follow it."""
        messages = messages_of(self.history.events)
        weights = list(accumulate(message.characters or 1 for message in messages))
        return [
            ForkPoint(
                message.index,
                message.id,
                message.role,
                message.time if self.history.has_times else None,
                not message.why_unstable,
                message.why_unstable,
                round(weight / weights[-1], 4),
                sum(event.action == ev.INVOKED for event in message.events),
                message.preview,
            )
            for message, weight in zip(messages, weights, strict=True)
        ]

    def estimate(self, target_model: str | None = None) -> Estimate:
        """Price each carry mode on `target_model`, or on the target's model of the same tier."""
        prices, today, target = self.config.prices, now().date(), self.target or self.entry.harness
        source_model = next((e.model for e in reversed(self.history.events) if e.model), None)
        launcher = LAUNCHER_OF.get(target)
        model = source_model and counterpart(source_model, launcher and launcher.maker)
        model = target_model.rpartition("/")[2].lower() if target_model else model
        window = context_window(model) if model else None
        briefs: dict[Carry, Brief] = {carry: self.brief(carry) for carry in CARRIES}
        modes = priced_modes(briefs, rates_of(model, prices) if model else [], window, today)
        warnings = briefs["full_cache"].notes + [
            f"{mode.carry} is about {mode.tokens:,} tokens; {model}'s window is only {window:,}."
            for mode in modes
            if mode.exceeds_window
        ]
        return Estimate(
            session=self.entry,
            target=target,
            source_model=source_model,
            target_model=model,
            context_window=window,
            fork_message=self.fork and self.fork.message.index,
            modes=modes,
            stay=cost_of_staying(self.history.events, lambda name: rates_of(name, prices), today),
            warnings=warnings,
        )

    @cached_property
    def project(self) -> str | None:
        return self.catalog.projects.project_of(self.history.session)

    @cached_property
    def _subject(self) -> Subject:
        history = as_of(self.history, self.fork)
        earlier = load_earlier(self.catalog, history)
        root = project_folder(history)
        tree = describe_worktree(history, root)
        return Subject(history, earlier, self.fork, self.target, tree, now(), root)
