"""What the real programs wrote, laid out as a home."""

import shutil
from pathlib import Path

RECORDED = Path(__file__).parents[1] / "fixtures/recorded"


def lay_recordings(home):
    for folder in RECORDED.iterdir():
        if folder.is_dir():
            shutil.copytree(folder, home.path / f".{folder.name.lstrip('.')}", dirs_exist_ok=True)
