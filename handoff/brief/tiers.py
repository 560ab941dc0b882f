"""Finds the model of another maker that is in the same class as a given one."""

import re

_TOP, _MIDDLE, _SMALL = range(3)
_CHOICES = {
    "anthropic": ("claude-opus-5", "claude-sonnet-4-6", "claude-haiku-4-5"),
    "openai": ("gpt-5.5", "gpt-5.4", "gpt-5.4-mini"),
    "google": ("gemini-3.1-pro-preview", "gemini-2.5-pro", "gemini-3.5-flash"),
}
_MAKERS = {"anthropic": r"claude", "openai": r"gpt|o\d|codex", "google": r"gemini"}

# The first pattern that matches decides.
_TIERS = (
    (r"claude-haiku|deepseek|gpt-oss|.*-(?:mini|nano|flash)\b", _SMALL),
    (r"claude-(?:opus|fable)|gpt-5\.5|gpt-5.*-pro|o1|o3-pro|gemini-3", _TOP),
    (r"claude-sonnet|gpt-[45]|o3|gemini-2\.5|grok|kimi|qwen|glm", _MIDDLE),
)


def counterpart(model: str, maker: str | None) -> str:
    """Return the maker's model of the same class.

    Return `model` itself if it is that maker's already, or if the maker or the class is unknown.
    """
    if maker not in _CHOICES or re.match(_MAKERS[maker], model):
        return model
    tier = next((tier for pattern, tier in _TIERS if re.match(pattern, model)), None)
    return model if tier is None else _CHOICES[maker][tier]
