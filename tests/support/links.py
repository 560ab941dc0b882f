"""Text to paste between sessions, and the links that result."""

import random

from tests.support.store import rows

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def prose(words, *, seed=1, line=12):
    """Made-up words. Texts with different seeds share no run of them."""
    chance = random.Random(seed)
    return "".join(
        "".join(chance.choices(_SYLLABLES, k=3)) + (" " if number % line else ".\n")
        for number in range(1, words + 1)
    )


def links():
    return rows(
        "SELECT source_session_id, target_session_id, evidence, kind FROM handoffs ORDER BY 1, 2"
    )
