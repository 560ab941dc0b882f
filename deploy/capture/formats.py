"""Parses an agent's JSON or TOML settings, and writes them back in the layout that they had."""

import json
import re
from pathlib import Path
from typing import Any

from ...core.config.toml import parse_toml
from ...core.errors import BeaconError, reason
from .tables import Table, as_table

_BOM = "\ufeff"


def cannot_edit(path: Path, cause: str) -> BeaconError:
    """Return the error for a settings file that Beacon cannot safely change."""
    return BeaconError(
        f"cannot edit {path}: {cause}. Nothing was changed. "
        "Fix the file, or leave this agent out with --harness."
    )


def parse(path: Path, content: bytes | None) -> Table:
    """Return the file's settings. A missing or empty file has none."""
    if not (encoding := json.detect_encoding(content or b"")).startswith("utf-8"):
        raise cannot_edit(
            path, f"it is saved as {encoding[:6].upper()}, not UTF-8 as agents expect"
        )
    try:
        text = (content or b"").decode("utf-8-sig")
        if path.suffix == ".toml":
            return parse_toml(text)
        data = as_table(json.loads(text.rstrip() or "{}", object_pairs_hook=_reject_duplicate_keys))
    except UnicodeError:
        raise cannot_edit(path, "it is not UTF-8 text") from None
    except RecursionError:
        raise cannot_edit(path, "it is nested too deeply") from None
    except json.JSONDecodeError as error:
        if error.doc.startswith(("//", "/*"), error.pos):
            cause = f"line {error.lineno} has a comment, which rewriting the file would lose"
            raise cannot_edit(path, cause) from error
        raise cannot_edit(path, f"it is not valid JSON ({error})") from error
    except ValueError as error:
        raise cannot_edit(path, reason(error)) from error
    if data is None:
        raise cannot_edit(path, "it does not hold a JSON object")
    return data


def render(path: Path, content: bytes | None, data: Table) -> bytes:
    """Return `content`, changed so that it holds `data`."""
    before = parse(path, content)
    text = (content or b"").decode()
    start = _BOM if text.startswith(_BOM) else ""
    text = text.removeprefix(_BOM)
    crlf = text.count("\r\n") == text.count("\n") > 0
    if crlf:
        text = text.replace("\r\n", "\n")
    if path.suffix == ".toml":
        from tomlkit.exceptions import TOMLKitError

        from .toml_edits import edited

        try:
            text = edited(text, before, data)
        except (TOMLKitError, LookupError, ValueError, RecursionError) as error:
            raise cannot_edit(path, f"its layout cannot be edited ({reason(error)})") from error
    else:
        indent = re.search(r"^[ \t]+(?=\")", text, re.MULTILINE)
        end = "\n" if text.endswith("\n") or not text else ""
        text = json.dumps(data, indent=indent[0] if indent else 2, ensure_ascii=False) + end
    # Half a surrogate pair can only have come from a JSON escape, and goes back as one.
    rendered = (start + (text.replace("\n", "\r\n") if crlf else text)).encode(
        errors="backslashreplace"
    )
    if parse(path, rendered) != data:
        raise cannot_edit(path, "its layout cannot be edited without changing another setting")
    return rendered


def differ_only_in_layout(path: Path, one: bytes, other: bytes) -> bool:
    # TOML has comments, which its data does not show.
    same_words = path.suffix != ".toml" or one.split() == other.split()
    return same_words and parse(path, one) == parse(path, other)


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> Table:
    table: Table = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f'it has the key "{key}" twice')
        table[key] = value
    return table
