"""Searches the store for links, after a poll has ended."""

from collections.abc import Iterator, Sequence

from ...core.model import event as ev
from ...core.model.event import Event, SessionKey
from ...core.model.links import CONTINUATION
from ...runtimes.plans import plan_in_prompt
from ...store import Database
from ...store.events import each_event_where
from ...store.fingerprints import Fingerprinted, add_fingerprints, drop_changed_fingerprints
from ...store.found_links import settle_links
from ...store.link_claims import (
    Claim,
    Item,
    SearchProgress,
    replace_claims,
    save_search_progress,
    search_progress,
)
from ...store.link_records import LinkChoices
from ...store.sessions import title_by_first_prompt
from .archive import IN_SPAN, Archive
from .commands import delegations
from .files import DocumentWrites, files_named
from .pastes import pastes_in, quotes_at_length
from .plans import plan_given
from .quotations import with_earlier_texts
from .scope import spans_to_search
from .stated import links_of
from .texts import Text

_MAX_TARGETS_OF_A_PLAN = 10


def find_links(database: Database, *, infers: bool) -> None:
    """Bring the links up to date with the rows that are new since the last search."""
    progress = search_progress(database, infers=infers)
    has_changed = not progress.revision or LinkChoices.load() != LinkChoices()
    if infers or progress.old_until:
        dropped = drop_changed_fingerprints(database, progress.revision) if progress.revision else 0
        for span in spans_to_search(database, progress.revision, texts_replaced=dropped > 0):
            has_changed |= _search(Archive(database, span), progress)
    if has_changed or _has_new_links(database, progress.revision):
        settle_links(database, progress)
    save_search_progress(database, progress._replace(revision=database.revision))


def _has_new_links(database: Database, after: int) -> bool:
    return database.value(
        f"SELECT count(*) > 0 FROM events WHERE revision > $after AND action = '{ev.HANDOFF}'",
        after=after,
    )


def _search(archive: Archive, progress: SearchProgress) -> bool:
    """Replace the claims in one span. Return True if there were any, or are now."""
    database = archive.database
    if progress.infers:
        add_fingerprints(
            database,
            (
                Fingerprinted(text.event_id, text.timestamp, text.is_prompt, hashes)
                for text in archive.new_texts(progress.revision)
                if (hashes := text.fingerprints())
            ),
        )
    claims: list[Claim] = []
    if progress.old_until:
        planned: set[SessionKey] = set()
        for prompts in archive.whole_prompts():
            claims += _stated(archive, prompts)
            planned |= {each.session for each in prompts if plan_in_prompt(each.prompt_text or "")}
        claims += _stated_in_files(archive)
        if not progress.revision:
            # An older Beacon titled a session by the first words of a generated prompt.
            title_by_first_prompt(database, planned | {claim.pair.target for claim in claims})
    if progress.infers:
        claims += _inferred(archive)
    return replace_claims(database, *archive.span, claims)


def _stated(archive: Archive, prompts: Sequence[Event]) -> Iterator[Claim]:
    """Yield the links that prompts state. An older Beacon stored them without looking for these."""
    for prompt in prompts:
        for link in links_of(prompt):
            if link.evidence != "marker":
                yield Claim.of(link, prompt, archive.kind_at(prompt))


def _stated_in_files(archive: Archive) -> Iterator[Claim]:
    """Yield the links that other tools' handoff files state, in results that are stored."""
    condition = f"""is_fact AND {IN_SPAN} AND action IN ('{ev.READ}', '{ev.COMMAND}')
        AND regexp_matches(coalesce(file_path, command), '(?i)handoff[^/ ]*\\.md')"""
    for result in each_event_where(archive.database, condition, **archive.span._asdict()):
        for link in () if archive.is_subagent(result.session) else links_of(result):
            yield Claim.of(link, result, archive.kind_at(result))


def _inferred(archive: Archive) -> Iterator[Claim]:
    started = list(delegations(archive))
    yield from (claim for claim in started if claim.timestamp >= archive.span.since)
    delegated = {claim.pair.target for claim in started}
    writes = DocumentWrites(archive)
    for page in archive.whole_prompts():
        # An agent wrote the first prompt of a session that it started, so no person pasted it.
        prompts = [
            prompt
            for prompt in filter(_is_unexplained, page)
            if prompt.session not in delegated or archive.kind_at(prompt) != CONTINUATION
        ]
        yield from files_named(archive, prompts, writes)
        yield from _quoted(archive, prompts)


def _quoted(archive: Archive, prompts: Sequence[Event]) -> Iterator[Claim]:
    """Yield the links to the plans and the replies that the prompts quote."""
    for prompt, text, earlier in with_earlier_texts(archive, prompts, _quotes_enough):
        if not (plan := plan_given(prompt, text, earlier)):
            yield from pastes_in(archive, prompt, text, earlier)
        elif not archive.are_related(plan.session, prompt.session):
            source, kind = archive.owner(plan.session), archive.kind_at(prompt)
            yield Claim.at(
                prompt, source, "plan", kind, Item(plan.event_id, _MAX_TARGETS_OF_A_PLAN)
            )


def _quotes_enough(prompt: Event, text: Text, replies: Sequence[Text]) -> bool:
    is_pasted = any(quotes_at_length(text, reply) for reply in replies)
    return is_pasted or plan_given(prompt, text, replies) is not None


def _is_unexplained(prompt: Event) -> bool:
    """Return False for a prompt that says where it came from, such as a pasted brief."""
    return not prompt.brief_id and not links_of(prompt)
