"""The paths of the files in a Copilot session's folder."""

import os

from ...base.reader import Source


def workspace_path(source: Source) -> str:
    return os.path.join(os.path.dirname(source.path), "workspace.yaml")
