import ast
import os
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib import import_module

import pytest

from beacon.core.fs.layout import beacon_home
from beacon.core.regex import lazy_regex
from beacon.runtimes.registry import ROOT_VARIABLES, RUNTIMES
from tests.package.project import PACKAGES, PROJECT

LAYERS = [
    "core",
    "runtimes",
    "store",
    "rules forward",
    "ingest",
    "sync terminal",
    "handoff",
    "web deploy",
]
LAYER_OF = {
    package: layer
    for layer, packages in enumerate([*LAYERS, "service", "cli"])
    for package in packages.split()
}
MODULES = {
    file.relative_to(PROJECT).with_suffix("").parts: file
    for package in PACKAGES
    for file in (PROJECT / package).rglob("*.py")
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
def test_a_package_imports_only_from_the_layers_below_it(package):
    files = list((PROJECT / package).rglob("*.py"))
    assert files
    upwards = {
        (str(file.relative_to(PROJECT)), other)
        for file in files
        for other in imported_packages(file)
        if other != package and LAYER_OF[other] >= LAYER_OF[package]
    }
    assert not upwards


def imported_modules(module):
    """Yield what a module imports from the project, inside its functions too."""
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = (*module[: -node.level], *(node.module.split(".") if node.module else ()))
            for name in node.names:
                inside = (*base, name.name)
                candidates = [inside, (*inside, "__init__"), base, (*base, "__init__")]
                yield next(each for each in candidates if each in MODULES)


def test_no_modules_import_each_other_in_a_cycle():
    graph = {module: set(imported_modules(module)) for module in MODULES}
    assert ("store", "merge") in graph["store", "writer"]  # That import is inside a function.
    TopologicalSorter(graph).prepare()


def test_the_receivers_do_not_import_the_exporters():
    ingest = [module for module in MODULES if module[0] == "ingest"]
    assert ingest
    assert not [m for m in ingest if "forward" in (other[0] for other in imported_modules(m))]


def packages_with(pattern):
    return {module[0] for module, file in MODULES.items() if re.search(pattern, file.read_text())}


def test_only_the_store_knows_its_internal_tables():
    tables = re.findall(
        r"(?:TABLE|VIEW) internal\.(\w+)", (PROJECT / "store/sql/schema.sql").read_text()
    )
    assert packages_with(rf"\binternal\.({'|'.join(tables)})\b") == {"store"}


def test_nothing_changes_the_umask():
    """It belongs to the whole process, so a change would reach the files of other threads."""
    assert packages_with(r"\bos\.umask\(") == set()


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


def test_a_program_that_never_imports_duckdb_gets_a_whole_connection():
    script = """from beacon.store import reading
with reading() as database:
    print(database.connection.sql("SELECT count(*) FROM events").fetchall())"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[(0,)]\n"


def test_every_pattern_that_is_compiled_late_is_valid():
    waiting = type(lazy_regex(""))
    users = [name for name, file in MODULES.items() if "lazy_regex(" in file.read_text()]
    values = [
        v for name in users for v in vars(import_module(".".join(("beacon", *name)))).values()
    ]
    patterns = [value for value in values if isinstance(value, waiting)]
    assert len(patterns) > 50
    assert all(callable(pattern.search) for pattern in patterns)  # This compiles it.
