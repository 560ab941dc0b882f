"""Infers a link from a prompt that holds a plan which an earlier session wrote."""

from collections.abc import Sequence

from ...core.model.event import Event
from ...runtimes.plans import plan_in_prompt
from .texts import Text
from .words import STRIDE, Shingle, shingles_of, words_of

_SAME = 0.9
"""The store keeps only the ends of a long plan, so a few shingles at the cut never match."""


def plan_given(prompt: Event, text: Text, earlier: Sequence[Text]) -> Text | None:
    """Return the newest of the earlier plans that the prompt holds in full.

    A plan of only a few words counts only if the prompt says that it holds a plan.
    """
    handed = plan_in_prompt(prompt.prompt_text or "")
    body = set(shingles_of(words_of(handed.text))) if handed else set[Shingle]()
    plans = [each for each in earlier if _is_within(each.plan, text)]
    if handed:
        # A prompt that says that it holds a plan may also have it from an ordinary reply.
        plans += [each for each in earlier if not each.is_prompt and _is_within(body, each)]
    else:
        plans = [each for each in plans if len(each.plan) >= STRIDE]
    return max(plans, key=lambda plan: (plan.timestamp, plan.event_id), default=None)


def _is_within(shingles: set[Shingle], text: Text) -> bool:
    return bool(shingles) and len(shingles & text.shingles.keys()) >= _SAME * len(shingles)
