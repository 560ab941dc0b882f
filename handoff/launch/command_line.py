"""Builds an agent's arguments from its launcher's templates.

Each value is one argument, and no shell ever sees any of them.
"""

import os
from collections.abc import Sequence
from hashlib import sha256

from ...core.errors import BeaconError
from ...runtimes.base.spec import Launcher


def takes_a_prompt(launcher: Launcher) -> bool:
    return "{prompt}" in launcher.start


def seed_arguments(launcher: Launcher, prompt: str, extra: Sequence[str]) -> list[str]:
    """Return the arguments that start a new session with this first prompt."""
    if takes_a_prompt(launcher):
        _refuse_a_second_prompt(launcher, extra)
    values = {"prompt": prompt, "hash": sha256(prompt.encode(errors="replace")).hexdigest()[:16]}
    return _fill_template(launcher, launcher.start, values, extra)


def resume_arguments(
    launcher: Launcher, session_id: str, file: str | None, extra: Sequence[str]
) -> list[str]:
    """Return the arguments that reopen a session."""
    if not launcher.resume:
        raise BeaconError(f"{launcher.binary} cannot reopen a session. Use --continue-from.")
    whole_id = launcher.id_prefix + session_id.removeprefix(launcher.id_prefix)
    values = {"id": whole_id, "file": os.path.abspath(file) if file else whole_id}
    return _fill_template(launcher, launcher.resume, values, extra)


def plain_arguments(launcher: Launcher, extra: Sequence[str]) -> list[str]:
    """Return the arguments that start the agent with no prompt."""
    return [*launcher.safe.split(), *extra]


def _fill_template(
    launcher: Launcher, template: str, values: dict[str, str], extra: Sequence[str]
) -> list[str]:
    """Put the values in the template's placeholders, and `extra` in place of its `...`."""
    arguments: list[str] = []
    words = template.replace("{safe}", launcher.safe).split()
    if "--" in extra and words[-1] != "...":
        raise BeaconError(
            f'after a second "--", {launcher.binary} would take Beacon\'s own arguments for text. '
            "Leave it out."
        )
    for before, word in zip(["", *words], words, strict=False):
        if word == "...":
            arguments += extra
        elif not (word.startswith("{") and word.format_map(values).startswith("-")):
            arguments.append(word.format_map(values))
        # A value that starts with a dash must not pass for an option.
        elif before.startswith("--"):
            arguments[-1] += f"={word.format_map(values)}"
        else:
            arguments += ["--", word.format_map(values)]
    return arguments


def _refuse_a_second_prompt(launcher: Launcher, extra: Sequence[str]) -> None:
    for argument in extra:
        is_word = launcher.takes_positional_prompt and not argument.startswith("-")
        # A short option may have its value attached, as in -phello.
        option = argument.partition("=")[0] if argument.startswith("--") else argument[:2]
        if is_word or option in launcher.prompt_flags.split():
            advice = "Write an option's value as --option=value" if is_word else "Leave it out"
            raise BeaconError(
                f'{launcher.binary} would take "{argument}" for a second prompt, beside the one '
                f"that names the brief. {advice}."
            )
