"""Reads Codex's list of the sessions that it has imported from Claude Code and from Cursor."""

from pathlib import Path

from ....core import log
from ....core.model.decoding import as_list, as_object, as_text, decode
from ....core.model.event import SessionKey
from ...base.documents import read_whole

IMPORTS_LIST = "external_agent_session_imports.json"


def imported_sessions(root: Path) -> dict[str, SessionKey]:
    """Return the session that each imported thread was copied from, by the thread's id."""
    try:
        listed = as_object(decode(read_whole(root / IMPORTS_LIST)))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, RecursionError) as error:
        log.debug("skipped the list of imports in %s: %s", root, type(error).__name__)
        return {}
    return {
        str(record.get("imported_thread_id")): source
        for record in map(as_object, as_list(listed.get("records")))
        if (source := _session_at(as_text(record.get("source_path")) or ""))
    }


def _session_at(path: str) -> SessionKey | None:
    """Return the session that a transcript's path names. The file is never opened."""
    *folders, name = path.replace("\\", "/").split("/")
    session_id = name.removesuffix(".jsonl")
    if session_id in ("", name) or len(folders) < 2:
        return None
    if "agent-transcripts" in folders:
        return "cursor", session_id
    # Codex resolves symbolic links, which can take `projects` out of the path.
    is_claudes = folders[-2] == "projects" or folders[-1].startswith("-")
    return ("claude_code", session_id) if is_claudes else None
