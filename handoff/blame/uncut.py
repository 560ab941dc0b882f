"""Reads the diffs that the store cut from the transcripts, where those still exist."""

from collections.abc import Sequence
from uuid import UUID

from ...core import log
from ...core.errors import BeaconError
from ...sync.catalog import Catalog
from ..export.history_loader import load_history
from .edits import Edit, edit_in

# Each transcript is read whole, which can take a second.
_MAX_TRANSCRIPTS = 3


def uncut(edits: Sequence[Edit]) -> dict[Edit, Edit]:
    """Return the whole form of these edits, for the newest few sessions among them."""
    newest = sorted(edits, key=lambda edit: edit.time, reverse=True)
    by_id = {edit.row["event_id"]: edit for edit in edits}
    catalog = Catalog()
    whole: dict[Edit, Edit] = {}
    for session in list(dict.fromkeys(edit.session for edit in newest))[:_MAX_TRANSCRIPTS]:
        try:
            history = load_history(catalog, session)
        except BeaconError as error:
            log.failure(f"cannot read the transcript of {session[1]}", error)
            continue
        for event in history.events if history else []:
            if event.diff and (edit := by_id.get(UUID(event.event_id))):
                whole[edit] = edit_in(edit.row | {"diff": event.diff})
    return whole
