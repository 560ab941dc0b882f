"""Recognizes a model under the different names that providers and gateways give it."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

_MAX_NAME_LENGTH = 200
# The patterns are compiled at their first use, since an idle sync imports this module.
_BEDROCK_PREFIX = (
    r"^(?:[a-z-]+\.)?(?:anthropic|openai|amazon|meta|mistral|deepseek|qwen|moonshot(?:ai)?)\."
)
# This matches Claude Code's "[1m]", Vertex's "@20251101" and Bedrock's "-v1:0".
_SUFFIX = r"(?:\[\w+\]|@\w+|-v\d:\d)+$"
_VERSION = r"(?<!\d)\d{1,2}(?!\d)(?:[.-][1-9]\d?(?![\da-z]))?"
_EDITIONS = frozenset(("fast", "flash", "free", "lite", "mini", "nano", "pro", "turbo"))


def plain_name(model: str) -> str:
    """Return the name that the model's maker uses."""
    name = model.rpartition("/")[2].lower()[:_MAX_NAME_LENGTH]
    if re.match(_BEDROCK_PREFIX, name):
        return re.sub(_SUFFIX, "", re.sub(_BEDROCK_PREFIX, "", name)).removesuffix("-v1")
    return re.sub(_SUFFIX, "", name)


def listed_model(model: str) -> "ModelInfo | None":
    """Find a model in the price list of genai-prices."""
    from genai_prices.data_snapshot import get_snapshot

    plain = plain_name(model)
    dashed = plain.replace(".", "-") if plain.startswith("claude") else plain
    # The library picks the maker by the name, and does not know `codex-` for one of OpenAI's.
    attempts = [(plain, None), (dashed, None), (plain, "openai")]
    if re.match(_BEDROCK_PREFIX, model):
        # Bedrock has prices of its own, which are higher in a region than globally.
        attempts.insert(0, (model.partition("[")[0], "aws"))
    if dashed.startswith("claude") and dashed.endswith("-fast"):
        # Gateways sell fast mode as a model of its own, with a dot in its version.
        dotted = re.sub(r"(?<=\d)-(?=\d)", ".", dashed)
        attempts.append((f"anthropic/{dotted}", "openrouter"))
    for name, provider in attempts:
        try:
            found = get_snapshot().find_provider_model(name, None, provider, None)[1]
        except LookupError:
            continue
        if not _is_only_similar(name, found):
            return found
    return None


def _is_only_similar(name: str, found: "ModelInfo") -> bool:
    """Return whether the price list found a different model with a similar name.

    The list matches many names by their start, so it takes `opus-4-10` for `opus-4-1`.
    """
    if not found.is_match(f"{name}~"):
        return False
    (version, editions), (listed_version, listed_editions) = _identity(name), _identity(found.id)
    return editions != listed_editions or listed_version not in ("", version)


def _identity(model: str) -> tuple[str, frozenset[str]]:
    """Return the version in a model's name, and the words that mark a differently priced model."""
    name = plain_name(model)
    version = re.search(_VERSION, name)
    number = version[0].replace("-", ".") if version else ""
    return number, _EDITIONS.intersection(re.split(r"[-:]", name))
