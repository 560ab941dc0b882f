"""Settings as plain data, and back into text that looks like the text they came from."""

import json
import re
from pathlib import Path
from typing import Any

from ...core.config.toml import parse_toml
from ...core.errors import BeaconError, reason
from .tables import Table, as_table

_BOM = "\ufeff"


def unusable(path: Path, cause: str) -> BeaconError:
    return BeaconError(
        f"cannot edit {path}: {cause}. Nothing was changed. "
        "Mend the file, or leave this agent out with --harness."
    )


def parse(path: Path, content: bytes | None) -> Table:
    if not (encoding := json.detect_encoding(content or b"")).startswith("utf-8"):
        raise unusable(path, f"it is saved as {encoding[:6].upper()}, not UTF-8 as agents expect")
    try:
        text = (content or b"").decode("utf-8-sig")
        if path.suffix == ".toml":
            return parse_toml(text)
        data = as_table(json.loads(text.rstrip() or "{}", object_pairs_hook=_once_each))
    except UnicodeError:
        raise unusable(path, "it is not UTF-8 text") from None
    except RecursionError:
        raise unusable(path, "it is nested too deeply") from None
    except json.JSONDecodeError as error:
        if error.doc.startswith(("//", "/*"), error.pos):
            cause = f"line {error.lineno} has a comment, which rewriting the file would lose"
            raise unusable(path, cause) from error
        raise unusable(path, f"it is not valid JSON ({error})") from error
    except ValueError as error:
        raise unusable(path, reason(error)) from error
    if data is None:
        raise unusable(path, "it does not hold a JSON object")
    return data


def render(path: Path, content: bytes | None, data: Table) -> bytes:
    """`content`, changed so that it holds `data`."""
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
            raise unusable(path, f"its layout cannot be edited ({reason(error)})") from error
    else:
        indent = re.search(r"^[ \t]+(?=\")", text, re.MULTILINE)
        end = "\n" if text.endswith("\n") or not text else ""
        text = json.dumps(data, indent=indent[0] if indent else 2, ensure_ascii=False) + end
    # Half a surrogate pair can only have come from a JSON escape, and goes back as one.
    made = (start + (text.replace("\n", "\r\n") if crlf else text)).encode(
        errors="backslashreplace"
    )
    if parse(path, made) != data:
        raise unusable(path, "its layout cannot be edited without changing another setting")
    return made


def differ_only_in_layout(path: Path, one: bytes, other: bytes) -> bool:
    # TOML has comments, which its data does not show.
    same_words = path.suffix != ".toml" or one.split() == other.split()
    return same_words and parse(path, one) == parse(path, other)


def _once_each(pairs: list[tuple[str, Any]]) -> Table:
    table: Table = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f'it has the key "{key}" twice')
        table[key] = value
    return table
