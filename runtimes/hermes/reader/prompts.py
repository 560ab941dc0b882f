"""Decide what a person said to Hermes, which gives its own notices the role `user` too."""

import re

from ....core.model.decoding import Json, as_text, text_of
from ...base.user_input import UserInput, answer_input, command_input

_SUMMARIES = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]")
_SUMMARY_END = re.compile(r"--- END OF CONTEXT SUMMARY[^\n]*")
_MERGED_START = re.compile(r"\[PRIOR CONTEXT[^\n]*\]\n")
_MERGED_END = re.compile(r"\[END OF PRIOR CONTEXT[^\n\]]{0,80}\]")

_NOTICES = (
    *("[System: ", "[Background process ", "[ASYNC DELEGATION ", "[Session was just handed off"),
    *("[Continuing toward your standing goal", "[Your active task list was preserved"),
    "You've reached the maximum number of tool-calling iterations allowed.",
    "You just executed tool calls but returned an empty response.",
    "Continue from the compressed conversation context above.",
)
# Earlier releases wrote SYSTEM where later ones write IMPORTANT.
_LABEL = r"\[(?:IMPORTANT|SYSTEM): "
_LABELLED_NOTICE = re.compile(
    rf"{_LABEL}(?:Background process |MCP servers have been reloaded|Watch.patterns? )"
)
_LEADING_NOTE = re.compile(
    rf"(?:{_LABEL}(?:You are running as a scheduled cron job|The following skill\(s\) were listed)"
    r"|\[(?:System note: |Note: model was just switched|USER INITIATED SKILLS RELOAD)"
    r"|\[The user (?:sent|attached) an image).*?\](?:\n\n|\s*\Z)"
    r"|## (?:Script Output|Script Error|Output from job '[^\n]*)\n.*?\n```\n\n",
    re.DOTALL,
)
_TRAILING_NOTE = re.compile(
    r"\n\n(?:\[System note: |\[Your active task list was preserved"
    r"|--- (?:Attached Context|Context Warnings) ---\n)"
)

_SKILL = re.compile(rf'{_LABEL}The user has invoked the "([^"]+)" ((?:stacked )?skill bundle)?')
_SKILL_ARGUMENTS = (
    "The user has provided the following instruction alongside the skill invocation: "
)
_AUTOMATIC_SKILL = re.compile(rf'{_LABEL}The "[^"]+" skill is auto-loaded')
_SKILL_END = "then run them with the terminal tool using the absolute path."

_STEER_START, _STEER_END = "\n\n[OUT-OF-BAND USER MESSAGE", "\n[/OUT-OF-BAND USER MESSAGE]"
_NO_ANSWER = ("The user did not provide a response", "[user did not respond", "[oneshot mode:")
_REASON_START, _REASON_END = ' Reason given by the user: "', '".'


def split_summary(text: str) -> tuple[str, str]:
    """Return a compaction's summary, and the message that Hermes may have joined to it."""
    if text.startswith(_SUMMARIES):
        end = _SUMMARY_END.search(text)
        return (text[: end.end()], text[end.end() :].strip()) if end else (text, "")
    if (start := _MERGED_START.match(text)) and (end := _MERGED_END.search(text)):
        return text[end.end() :].strip(), text[start.end() : end.start()].strip()
    return "", text


def split_steering(text: str) -> tuple[str, UserInput]:
    """Separate a tool's result from the words that a person sent while it ran."""
    if not text.endswith(_STEER_END):
        return text, UserInput()
    result, *messages = text.split(_STEER_START)
    words = (message.partition("]\n")[2].removesuffix(_STEER_END) for message in messages)
    return result, UserInput("\n".join(words), "queued")


def input_in(text: str) -> UserInput:
    """Return the person's words in a user message."""
    if text.startswith(_STEER_START.lstrip()):
        return split_steering(f"\n\n{text}")[1]
    text = _without_leading_notes(text)
    if text.startswith(_NOTICES) or _LABELLED_NOTICE.match(text):
        return UserInput()
    if skill := _SKILL.match(text):
        arguments = _bundle_arguments(text) if skill[2] else _skill_arguments(text)
        return command_input(skill[1], _without_leading_notes(arguments))
    if _AUTOMATIC_SKILL.match(text):
        text = text.rpartition(_SKILL_END)[2].strip()
    return UserInput(_TRAILING_NOTE.split(text, maxsplit=1)[0])


def input_in_result(tool_name: str, result: Json) -> UserInput:
    """Return a person's answer to a question, or their reason for denying a call."""
    if tool_name == "clarify":
        answer = text_of(result.get("user_response"))
        if not answer.startswith(_NO_ANSWER):
            return answer_input([(text_of(result.get("question")), answer)])
    elif (error := as_text(result.get("error")) or "").startswith("BLOCKED"):
        return UserInput(error.partition(_REASON_START)[2].rpartition(_REASON_END)[0], "feedback")
    return UserInput()


def _without_leading_notes(text: str) -> str:
    end = 0
    while note := _LEADING_NOTE.match(text, end):
        end = note.end()
    return text[end:]


def _skill_arguments(text: str) -> str:
    """Return a skill's arguments. They follow its own text, which may quote their heading."""
    _, heading, arguments = text.rpartition(_SKILL_ARGUMENTS)
    return arguments.partition("\n\n[Runtime note:")[0] if heading else ""


def _bundle_arguments(text: str) -> str:
    return text.partition("\n\n[Loaded as part of the ")[0].partition("\nUser instruction: ")[2]
