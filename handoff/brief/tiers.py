"""Which of another maker's models is of the same class."""

import re

_TOP, _MIDDLE, _SMALL = range(3)
_CHOICES = {
    "anthropic": ("claude-opus-5", "claude-sonnet-4-6", "claude-haiku-4-5"),
    "openai": ("gpt-5.5", "gpt-5.4", "gpt-5.4-mini"),
    "google": ("gemini-3.1-pro-preview", "gemini-2.5-pro", "gemini-3.5-flash"),
}
_MAKERS = {"anthropic": r"claude", "openai": r"gpt|o\d|codex", "google": r"gemini"}

# The first that fits decides.
_TIERS = (
    (r"claude-haiku|deepseek|gpt-oss|.*-(?:mini|nano|flash)\b", _SMALL),
    (r"claude-(?:opus|fable)|gpt-5\.5|gpt-5.*-pro|o1|o3-pro|gemini-3", _TOP),
    (r"claude-sonnet|gpt-[45]|o3|gemini-2\.5|grok|kimi|qwen|glm", _MIDDLE),
)


def counterpart(model: str, maker: str | None) -> str:
    """`model` itself where the maker is its own or unknown, or its class is unknown."""
    if maker not in _CHOICES or re.match(_MAKERS[maker], model):
        return model
    tier = next((tier for pattern, tier in _TIERS if re.match(pattern, model)), None)
    return model if tier is None else _CHOICES[maker][tier]
