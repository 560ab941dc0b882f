import ast
import os
import subprocess
import sys

import pytest

from beacon.core.fs.layout import beacon_home
from beacon.runtimes.registry import ROOT_VARIABLES, RUNTIMES
from tests.package.project import PACKAGES, PROJECT

FLOORS = [
    "core",
    "runtimes",
    "store",
    "rules forward",
    "ingest",
    "sync terminal",
    "handoff",
    "web deploy",
]
FLOOR_OF = {
    package: floor
    for floor, packages in enumerate([*FLOORS, "service", "cli"])
    for package in packages.split()
}
IMPORT_EACH_FIRST = """
import gc, importlib, os, sys
gc.disable()
for name in sys.argv[1:]:
    for loaded in [module for module in sys.modules if module.startswith("beacon")]:
        del sys.modules[loaded]
    importlib.import_module(name)
os._exit(0)
"""


def imported_packages(file):
    depth = len(file.relative_to(PROJECT).parts)
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level == depth:
            yield from [node.module.split(".")[0]] if node.module else [n.name for n in node.names]
        elif isinstance(node, ast.Import | ast.ImportFrom):
            names = [getattr(node, "module", None) or "", *(name.name for name in node.names)]
            assert not any(name.startswith("beacon.") for name in names), f"{file} is not relative"


@pytest.mark.parametrize("package", PACKAGES)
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


def test_each_command_imports_with_nothing_imported_before_it():
    """The other tests' commands are forked with every module loaded, which would hide a cycle."""
    names = [f"beacon.cli.{file.stem}" for file in (PROJECT / "cli").glob("[!_]*.py")]
    subprocess.run([sys.executable, "-c", IMPORT_EACH_FIRST, *names], check=True)


@pytest.fixture(scope="session")
def environment_of_wider_fixtures():
    return dict(os.environ)


def test_no_wider_fixture_can_reach_the_real_home(environment_of_wider_fixtures, tmp_path_factory):
    assert not {"BEACON_HOME", *ROOT_VARIABLES} & set(environment_of_wider_fixtures)
    assert environment_of_wider_fixtures["HOME"].startswith(str(tmp_path_factory.getbasetemp()))


def test_no_test_can_reach_the_real_home(tmp_path):
    assert not {"BEACON_HOME", *ROOT_VARIABLES} & set(os.environ)
    for folder in (beacon_home(), *(runtime.root() for runtime in RUNTIMES)):
        assert folder.is_relative_to(tmp_path)
