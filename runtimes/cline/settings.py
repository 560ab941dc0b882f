"""Describe what Beacon installs in Cline's settings."""

from pathlib import Path

from ..base.settings import (
    Plugin,
    Settings,
)

SETTINGS = Settings(
    folder=".cline",
    moved_by=("CLINE_DIR", ""),
    project_folder=".cline",
    pieces=(Plugin("plugins/beacon.js", template=Path(__file__).with_name("plugin.js")),),
)
