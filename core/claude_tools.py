"""What Claude Code puts round a prompt and a command's output, in its files and its hooks alike."""

import re

_CONTEXT = re.compile(r"\s*<(system-reminder|ide_opened_file|ide_selection)>.*?</\1>\s*", re.S)
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,9})\b\n?")


def without_context(text: str) -> str:
    """A prompt, without the reminders and the editor's state that were put in front of it."""
    start = 0
    while found := _CONTEXT.match(text, start):
        start = found.end()
    return text[start:]


def exit_in(error: str) -> tuple[int, str] | None:
    """The exit code and the output, if the error is that of a command which ran."""
    found = _EXIT_CODE.match(error)
    return (int(found[1]), error[found.end() :]) if found else None
