import ast
import os
import tomllib
from pathlib import Path

import pytest

from beacon.core.paths import beacon_home
from beacon.core.runtimes import ROOT_VARIABLES, RUNTIMES

PROJECT = Path(__file__).parents[1]
FLOORS = ["core", "store", "rules forward", "ingest", "sync terminal", "handoff", "web deploy"]
FLOOR_OF = {
    package: floor
    for floor, packages in enumerate([*FLOORS, "service", "cli"])
    for package in packages.split()
}
SETUP = tomllib.loads((PROJECT / "pyproject.toml").read_text())["tool"]["setuptools"]


def imported_packages(file):
    depth = len(file.relative_to(PROJECT).parts)
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level == depth:
            yield from [node.module.split(".")[0]] if node.module else [n.name for n in node.names]
        elif isinstance(node, ast.Import | ast.ImportFrom):
            names = [getattr(node, "module", None) or "", *(name.name for name in node.names)]
            assert not any(name.startswith("beacon.") for name in names), f"{file} is not relative"


@pytest.mark.parametrize("package", SETUP["package-dir"].values())
def test_a_package_imports_only_from_the_floors_below_it(package):
    files = list((PROJECT / package).rglob("*.py"))
    assert files
    upwards = {
        (str(file.relative_to(PROJECT)), other)
        for file in files
        for other in imported_packages(file)
        if other != package and FLOOR_OF[other] >= FLOOR_OF[package]
    }
    assert not upwards


def test_no_test_can_reach_the_real_home(tmp_path):
    assert not {"BEACON_HOME", *ROOT_VARIABLES} & set(os.environ)
    for folder in (beacon_home(), *(runtime.root() for runtime in RUNTIMES)):
        assert folder.is_relative_to(tmp_path)
