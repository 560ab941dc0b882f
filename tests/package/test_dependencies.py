"""What is declared is what is imported. This needs no build, so `make test` runs it."""

import ast
import re
import sys
from importlib.metadata import distributions

from tests.package.project import FLOORS, PACKAGES, PROJECT

MODULE_FILE = re.compile(r"(?m)^([\w/]+?)(?:/__init__)?\.(?:py|[\w.-]*so),")
# What an import statement in the source does not show.
LOADED_OTHERWISE = {
    "botocore",  # by name, since it is optional
    "opentelemetry-exporter-otlp",  # by name, for the protocol that is configured
    "pytz",  # by DuckDB, to return a TIMESTAMPTZ
    "trino",  # by name, since it is optional
    "tzdata",  # by zoneinfo, on a system that has no zone files
    "websockets",  # by uvicorn, for the terminals
}


def imported_names():
    for file in (file for package in PACKAGES for file in (PROJECT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def owners_of_modules():
    """By module and not by top-level package, since `google` and `opentelemetry` are shared."""
    owners = {}
    for distribution in distributions():
        modules = MODULE_FILE.findall(distribution.read_text("RECORD") or "")
        name = distribution.name.lower().replace("_", "-")
        owners |= {module.replace("/", "."): name for module in modules}
    return owners


def test_each_import_is_declared_and_each_dependency_is_used():
    owners, used = owners_of_modules(), set()
    for name in set(imported_names()):
        if name.partition(".")[0] not in sys.stdlib_module_names:
            while "." in name and name not in owners:
                name = name.rpartition(".")[0]
            used.add(owners.get(name, name))
    assert used | LOADED_OTHERWISE == set(FLOORS)
