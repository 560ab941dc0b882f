"""Finds the links that an event's own text states. This needs no other session."""

from collections.abc import Iterator

from ...core.model.answers import without_questions
from ...core.model.event import PROMPT, Event
from ...core.model.links import link_from
from ...runtimes import markers, other_tools
from ...runtimes.plans import plan_in_prompt


def links_of(event: Event) -> list[Event]:
    """Return a link for each other session that the event names as its source, strongest first."""
    if event.delegated or event.withdrawn:
        return []
    return [link for link in _claims(event) if link.source != event.session]


def _claims(event: Event) -> Iterator[Event]:
    if event.action == PROMPT:
        text = event.prompt_text or ""
        text = without_questions(text) if event.prompt_kind == "answer" else text
        for source in markers.sources_in(text):
            yield link_from(event, source, "marker")
        if source := markers.source_of_brief(text):
            yield link_from(event, source, "brief", None)
            return  # Whatever else the brief quotes was handed to an earlier session.
        if (plan := plan_in_prompt(text)) and plan.source:
            yield link_from(event, plan.source, "runtime")
    for source in other_tools.sources_in(event):
        yield link_from(event, source, "tool", None)
