"""Splits a shell command line into simple commands. It expands nothing and accepts any text."""

import re
from typing import NamedTuple

from ....core.regex import lazy_regex

_QUOTED = r"""\$'(?:[^'\\]++|\\.)*+'?|'[^']*+'?|"(?:[^"\\]++|\\.)*+"?"""
_SUBSTITUTION = r"\$\((?:[^()]++|\([^()]*+\)?)*+\)?|`[^`]*+`?"
_TOKEN = lazy_regex(
    r"\\\n|#[^\n]*+|(?P<redirect>&>>?|\d?(?:>>?|<+)&?)|(?P<operator>&&|\|[|&]?|[;&\n()])"
    rf"""|(?P<word>(?:{_SUBSTITUTION}|{_QUOTED}|\\.|[^\s'"`\\;&|()<>$]++|\$)++)""",
    re.DOTALL,
)
_HERE_DOCUMENT = lazy_regex(r"""(?<!<)<<-? ?\\?['"]?([A-Za-z_]\w*+)""")
_QUOTES = lazy_regex(r"""['"]""")
_SHELLS = ("sh", "bash", "zsh", "dash", "pwsh", "powershell", "powershell.exe")
_RUNS_ITS_ARGUMENT = lazy_regex(r"-[a-z]{0,3}c|-Command")
_MAX_LENGTH = 4000


class Part(NamedTuple):
    """One simple command of a command line."""

    words: list[str]
    then: str
    """The operator after it, which is `&&`, `||`, `|`, `&`, `;` or `)`."""
    writes: str | None
    """The file that its output is redirected to."""
    depth: int
    """The number of subshells that it is in."""


def split(line: str) -> list[Part]:
    """Return the simple commands of a line, without their quotes and redirections."""
    parts: list[Part] = []
    words: list[str] = []
    redirect, writes, depth = "", None, 0
    for token in _TOKEN.finditer(_without_here_documents(line)[:_MAX_LENGTH] + "\n"):
        text = token[0]
        if token.lastgroup == "redirect":
            redirect = text
        elif token.lastgroup == "word":
            if not redirect:
                words.append(_unquoted(text))
            elif redirect in (">", ">>", "1>", "&>", "&>>"):
                writes = _unquoted(text)
            redirect = ""
        elif token.lastgroup == "operator":
            then = {"\n": ";", "(": ";", "|&": "|"}.get(text, text)
            if words:
                parts += _with_inner_commands(Part(words, then, writes, depth))
            elif parts and parts[-1].then == ")":
                parts[-1] = parts[-1]._replace(then=then)
            words, redirect, writes = [], "", None
            depth = max(depth + (text == "(") - (text == ")"), 0)
    return [*parts, Part(words, ";", writes, depth)] if words else parts


def _with_inner_commands(part: Part) -> list[Part]:
    """Replace `bash -c SCRIPT` by the commands of the script."""
    program, *arguments = part.words
    if program.rpartition("/")[2] not in _SHELLS or len(arguments) < 2:
        return [part]
    if not _RUNS_ITS_ARGUMENT.fullmatch(arguments[-2]):
        return [part]
    inner = [one._replace(depth=one.depth + part.depth + 1) for one in split(arguments[-1])]
    return inner[:-1] + [one._replace(then=part.then) for one in inner[-1:]]


def _unquoted(word: str) -> str:
    if word[0] in "'\"" and word[-1] == word[0]:
        return word[1:-1]
    return _QUOTES.sub("", word)


def _without_here_documents(line: str) -> str:
    if "<<" not in line:
        return line
    kept: list[str] = []
    end = None
    for row in line.split("\n"):
        if end is None:
            kept.append(row)
            end = start[1] if (start := _HERE_DOCUMENT.search(row)) else None
        elif row.strip() == end:
            end = None
    return "\n".join(kept)
