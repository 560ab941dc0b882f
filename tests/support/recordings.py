"""What the real programs wrote, laid out as a home."""

import shutil
from pathlib import Path

RECORDED = Path(__file__).parents[1] / "fixtures/recorded"
CASE_FOLDER = RECORDED.with_name("cases")
CASES = [*sorted(folder.name for folder in CASE_FOLDER.iterdir()), "recordings"]


def lay_recordings(home):
    for folder in RECORDED.iterdir():
        if folder.is_dir():
            shutil.copytree(folder, home.path / f".{folder.name.lstrip('.')}", dirs_exist_ok=True)


def lay_case(home, name):
    """Lay out one of the small homes in `fixtures/cases`, or all the recordings."""
    if name == "recordings":
        lay_recordings(home)
    else:
        shutil.copytree(CASE_FOLDER / name, home.path, dirs_exist_ok=True)
