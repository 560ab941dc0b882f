"""Reads git's own small files. Any of them may be missing, unreadable or not a plain file."""

import os
import re
import stat

_MAX_BYTES = 1 << 20
_SECTION = re.compile(r'\s*\[([\w.-]+)(?:\s+"((?:[^"\\]|\\.)*)")?\]')
_SETTING = re.compile(r"\s*([\w-]+)\s*=(.*)")
_BEFORE_COMMENT = re.compile(r'(?:[^"\\#;]|\\.|"(?:[^"\\]|\\.)*")*')


def read_small_file(path: str) -> str:
    """Return the start of a plain file, or "" for anything else, such as a FIFO or a device."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            return ""
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            return file.read(_MAX_BYTES).decode("utf-8-sig", "replace")
    except (OSError, ValueError):
        return ""


def follow_pointer(path: str, prefix: str = "") -> str | None:
    """Return the folder that a `.git` or `commondir` file names."""
    line = read_small_file(path).partition("\n")[0].rstrip()
    if not line.startswith(prefix) or not (target := line.removeprefix(prefix)) or "\0" in target:
        return None
    return os.path.realpath(os.path.join(os.path.dirname(path), target))


def read_config(git_folder: str) -> dict[str, str]:
    """Return the first value of each setting, under a name such as `remote.origin.url`.

    Included files are not read.
    """
    settings: dict[str, str] = {}
    section = ""
    text = read_small_file(os.path.join(git_folder, "config"))
    for line in text.replace("\0", "").replace("\\\n", "").splitlines():
        if header := _SECTION.match(line):
            section = ".".join(filter(None, (header[1].lower(), header[2])))
            line = line[header.end() :]
        if (setting := _SETTING.match(line)) and (value := _BEFORE_COMMENT.match(setting[2])):
            unquoted = re.sub(r'\\(.)|"', r"\1", value[0].strip())
            settings.setdefault(f"{section}.{setting[1].lower()}", unquoted)
    return settings


def remote_in(config: dict[str, str]) -> str | None:
    """Return the URL of `origin`, or else of `upstream`, or else of the first remote."""
    urls = (url for name, url in config.items() if re.fullmatch(r"remote\..+\.url", name))
    return config.get("remote.origin.url") or config.get("remote.upstream.url") or next(urls, None)
