"""The real tree of commands, and what it makes of a command line, without running anything."""

import re
import shlex

import click

from beacon.cli.commands import beacon
from beacon.runtimes.registry import RUNTIMES


def _context(command, name, parent=None):
    return click.Context(command, parent, name, **command.context_settings)


def _walk(context):
    yield context
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            yield from _walk(_context(group.get_command(context, name), name, context))


ROOT = _context(beacon, "beacon")
CONTEXTS = list(_walk(ROOT))


def options_of(context):
    options = (p for p in context.command.get_params(context) if isinstance(p, click.Option))
    return {flag: option for option in options for flag in option.opts + option.secondary_opts}


def _descend(words):
    """The command that the words begin with, and the words after it."""
    context, rest = ROOT, list(words)
    if rest[:1] == ["--verbose"]:
        assert rest.pop(0) in options_of(ROOT)
    while isinstance(context.command, click.Group) and rest and not rest[0].startswith("-"):
        name = rest.pop(0).replace("RUNTIME", RUNTIMES[0].name).replace("COMMAND", "sync")
        command = context.command.get_command(context, name)
        assert command, f"`{context.command_path}` has no command `{name}`"
        context = _context(command, name, context)
    return context, rest


def parse(arguments):
    """As click does before it runs a command. Returns the command's name, without `beacon`."""
    context, rest = _descend(arguments)
    if not {"--version", "--help"} & set(rest):
        context.command.make_context(context.info_name, rest, context.parent)
    return context.command_path.removeprefix("beacon ")


def parse_mention(text):
    """Prose may leave out what is required, and put a placeholder in capitals for any value."""
    words = shlex.split(re.sub(r"[\[\]]", "", text.partition(" | ")[0]))[1:]
    context, rest = _descend(words[: words.index("--")] if "--" in words else words)
    options, positional = options_of(context), []
    while rest:
        word = rest.pop(0)
        if not word.startswith("-") or word == "-":
            positional.append(word)
            continue
        assert word in options, f"`{context.command_path}` has no option {word}"
        if not options[word].is_flag and rest and not rest[0].startswith("-"):
            _check_value(options[word], rest.pop(0))
    takes = [p.nargs for p in context.command.params if isinstance(p, click.Argument)]
    assert -1 in takes or len(positional) <= len(takes), f"`{text}` has too many arguments"


def _check_value(option, value):
    if isinstance(option.type, click.Choice) and not value.isupper():
        for choice in value.split("|"):
            assert choice in option.type.choices, f"{option.opts[0]} has no choice `{choice}`"
