"""Read one session or task, from its messages and its companion file."""

from collections.abc import Iterator

from ....core import log
from ....core.model import event as ev
from ....core.model.decoding import (
    BAD_DATA,
    Json,
    as_int,
    as_list,
    as_object,
    as_text,
    decode,
    text_of,
)
from ....core.model.event import Event, Item
from ....core.model.times import parse_timestamp
from ...base.reader import Progress, Source
from ...base.recorder import Context, Recorder
from ..prompts import input_in_text
from .conversation import Conversation
from .copied_history import copied_until, fork_parent, imported_from
from .documents import load, load_companion
from .layout import HISTORY, companion_of, owner_of
from .markup import directory_in
from .tasks import listing_of, requests_in

_GLANCE_BYTES = 1 << 19


def read_session(source: Source, progress: Progress, limit: int = -1) -> Iterator[Item]:
    """Yield a session's items. With a `limit`, read only that many bytes of each file."""
    document, companion = load(source.path, limit), load_companion(companion_of(source), limit)
    header = as_object(document.value)
    messages = as_list(header.get("messages", document.value))
    is_whole = document.is_whole and companion.is_whole
    if not is_whole:
        broken = companion_of(source) if document.is_whole else source.path
        log.debug("read only the start of %s: the rest is not JSON", broken)
        progress.partial = True
        progress.malformed += 1
    elif document.value and not messages and header.get("messages") != []:
        progress.no_messages_in(source)
    # What was read from whole files is not replaced by what broken ones say.
    settled = 0 if is_whole else progress.records
    progress.records = max(settled, len(messages))

    out = Recorder(source.harness, Context(source.session_id), times=progress.times)
    out.at(source.modified)
    out.context.version = as_text(as_object(header.get("origin")).get("version"))
    out.context.directory, out.context.branch = as_list(decode(progress.state)) or (None, None)
    is_task = source.store == HISTORY
    if is_task:
        _describe_task(out, source, messages)
    else:
        _describe_session(out, source, as_object(companion.value))
    progress.keep([out.context.directory, out.context.branch])
    yield from out.take()

    requests = requests_in(companion.value) if is_task else {}
    delegated = owner_of(source) != source.session_id
    conversation = Conversation(out, progress, is_older=is_task, delegated=delegated)
    copy_time = None if delegated else copied_until(as_object(companion.value))
    origin = None if delegated else imported_from(as_object(companion.value))
    for index, message in enumerate(map(as_object, messages)):
        request = requests.get(index - (message.get("role") == "assistant"), {})
        out.at(message.get("ts") or request.get("ts"))
        if index == 0:
            out.start(headless=None if delegated else _is_headless(as_object(companion.value)))
        first = len(out.items)
        unknowns = progress.unknowns
        try:
            conversation.take(index, message, request)
        except BAD_DATA as error:
            log.debug(
                "skipped message %d of %s: wrong shape (%s)",
                index,
                source.path,
                type(error).__name__,
            )
            progress.malformed += 1
        if progress.unknowns != unknowns:
            log.debug("skipped all or part of message %d of %s: unknown type", index, source.path)
        if copy_time and (parse_timestamp(message.get("ts")) or copy_time) <= copy_time:
            del out.items[first:]
        else:
            copy_time = None
        if origin and (prompt := out.prompt_since(first)):
            out.continues(origin, out.context, prompt.position)
            origin = None
        items = out.take()
        if index >= settled:
            yield from items


def glance_at(source: Source) -> Iterator[Item]:
    """Yield a session's items up to its first prompt."""
    for item in read_session(source, Progress(), _GLANCE_BYTES):
        yield item
        if isinstance(item, Event) and item.action == ev.PROMPT:
            return


def _describe_session(out: Recorder, source: Source, manifest: Json) -> None:
    context, metadata = out.context, as_object(manifest.get("metadata"))
    directory = as_text(manifest.get("cwd")) or as_text(manifest.get("workspace_root"))
    context.directory = directory or context.directory
    git = as_object(metadata.get("git"))
    context.branch = as_text(git.get("branch")) or context.branch
    out.at(manifest.get("started_at"))
    if owner_of(source) != source.session_id:
        out.describe(parent=owner_of(source))
        return
    # Until it is renamed, the title is the start of the first prompt, perhaps cut inside a secret.
    title = " ".join((as_text(metadata.get("title")) or "").split())
    prompt = " ".join(input_in_text(as_text(manifest.get("prompt")) or "").text.split())
    is_own_title = not prompt.startswith(title.rstrip(".…"))
    out.describe(
        title=title if is_own_title else None,
        parent=fork_parent(manifest),
        relation="fork",
        repository=as_text(git.get("url")),
    )


def _is_headless(manifest: Json) -> bool | None:
    interactive = manifest.get("interactive")
    return not interactive if isinstance(interactive, bool) else None


def _describe_task(out: Recorder, source: Source, messages: list[object]) -> None:
    listing, opening = listing_of(source), as_object(messages[0]) if messages else {}
    out.context.directory = (
        as_text(listing.get("cwdOnTaskInitialization"))
        or out.context.directory
        or directory_in(text_of(opening.get("content")))
    )
    if not any("modelInfo" in as_object(message) for message in messages):
        out.use_model(listing.get("modelId"))
    # A task's id is the time at which it began.
    out.at(as_int(source.session_id))
    out.describe()
