"""Get a session's id from the name that pi gives its file."""

import os


def named_id(path: str) -> str:
    """Return the session id in a file name of the form `<time>_<id>.jsonl`."""
    return os.path.basename(path).removesuffix(".jsonl").split("_", 1)[-1]
