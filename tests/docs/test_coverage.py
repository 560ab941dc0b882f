"""Whatever a user can type, set or import is in the manual."""

import ast
import inspect
import re
from importlib import import_module

import click
import msgspec
import pytest
from msgspec import inspect as shapes

from beacon.core.config.settings import Config
from beacon.runtimes.registry import ROOT_VARIABLES, RUNTIMES
from beacon.store import Database
from tests.docs import tree
from tests.docs.manual import PAGE, spans_in, table_rows
from tests.package.project import PACKAGES, PROJECT

COMMANDS, CONFIGURATION = PAGE["commands.md"], PAGE["configuration.md"]
SOURCES = {
    path: path.read_text() for package in PACKAGES for path in (PROJECT / package).rglob("*.py")
}
IN_COMMANDS = ("--help", "--timezone")
"""The list of commands explains these options once, for every command that has them."""
PROMISED = {
    "beacon.service.Round",
    "beacon.service.run_round",
    "beacon.store.BeaconError",
    "beacon.store.Database",
    "beacon.store.frame",
    "beacon.store.reading",
}


def is_for_users(context):
    """`endpoint doctor` is `doctor` again, so only that name of its tree need be listed."""
    if context.parent and (context.parent.command.hidden or is_alias(context.parent)):
        return False
    return not isinstance(context.command, click.Group) or context.command.invoke_without_command


def is_alias(context):
    return context.command_path == "beacon endpoint doctor"


def documentation_of(context):
    """Its row in the list of commands, and the pages that the row links to."""
    runtimes = "|".join(runtime.name for runtime in RUNTIMES)
    name = re.sub(rf"(?<=endpoint )({runtimes})\b", "RUNTIME", context.command_path)
    rows = ["|".join(row) for row in table_rows(COMMANDS.text) if name in spans_in(row[0])]
    assert len(rows) == 1, f"docs/reference/commands.md needs one row for `{name}`"
    pages = re.findall(r"\]\([\w./]*?([\w-]+\.md)", rows[0])
    return "".join(PAGE[page].text for page in pages)


def test_every_command_and_option_has_help():
    assert len(tree.CONTEXTS) > len(RUNTIMES)
    for context in tree.CONTEXTS:
        assert context.command.help, context.command_path
        for flag, option in tree.options_of(context).items():
            assert option.help, f"{context.command_path} {flag}"


def test_every_command_is_listed_and_links_to_a_page_with_its_options():
    missing = []
    for context in filter(is_for_users, tree.CONTEXTS):
        named = {*re.findall(r"--[a-z][\w-]*", documentation_of(context)), *IN_COMMANDS}
        missing += [
            f"{context.command_path} {flag}"
            for flag in tree.options_of(context)
            if flag.startswith("--") and flag not in named
        ]
    assert not missing


def tables_in(shape, path=""):
    """Each table's heading, with its structs: one, or one for each `type`."""
    if isinstance(shape, shapes.VarTupleType):
        yield f"[[{path}]]", getattr(shape.item_type, "types", [shape.item_type])
    elif isinstance(shape, shapes.DictType):
        structs = [shape.value_type] if isinstance(shape.value_type, shapes.StructType) else []
        yield f"[{path}{'.MODEL' if structs else ''}]", structs
    elif all(map(is_table, shape.fields)):
        for field in shape.fields:
            yield from tables_in(field.type, f"{path}.{field.name}".lstrip("."))
    else:
        yield f"[{path}]", [shape]


def is_table(field):
    shape = getattr(field.type, "item_type", field.type)
    return isinstance(shape, shapes.StructType | shapes.DictType) or (
        shape is not field.type and isinstance(shape, shapes.UnionType)
    )


def default_of(field):
    if field.required:
        return "required"
    is_empty = field.default in (None, (), msgspec.NODEFAULT)
    return "none" if is_empty else f"`{msgspec.json.encode(field.default).decode()}`"


TABLES = dict(tables_in(shapes.type_info(Config)))


@pytest.mark.parametrize("heading", TABLES)
def test_each_config_table_has_its_keys_and_their_defaults_and_no_others(heading):
    section = CONFIGURATION.section(f"`{heading}`")
    assert section
    real = {f.name: default_of(f) for struct in TABLES[heading] for f in struct.fields}
    real |= {struct.tag_field: "required" for struct in TABLES[heading] if struct.tag_field}
    rows = table_rows(section)[1:]
    documented = {key: row[-2].strip() for row in rows for key in spans_in(row[0])}
    assert documented == real


def found_in_source(pattern):
    return {name for text in SOURCES.values() for name in re.findall(pattern, text)}


def test_every_variable_that_is_read_is_listed():
    read = found_in_source(r'environ(?:\.get\(|\[)"(\w+)"') | found_in_source(r'"(\w+)" in os\.env')
    read |= found_in_source(r'"((?:BEACON|AWS)_[A-Z_]+)"') | set(ROOT_VARIABLES)
    read |= {name.upper() for name in found_in_source(r'\.get\("(aws_\w+)"')}
    assert "NO_COLOR" in read
    assert read - set(spans_in(CONFIGURATION.section("Environment"))) <= {"HOME"}


def test_beacons_folder_is_listed_whole():
    layout = SOURCES[PROJECT / "core/fs/layout.py"]
    written = set(re.findall(r'_home\(\)(?: /|,) "([\w.-]+)"', layout))
    rows = table_rows(CONFIGURATION.section("Beacon's folder"))[1:]
    assert {spans_in(row[0])[0].rstrip("/") for row in rows} == written


def test_the_packages_export_what_was_promised_and_the_page_names_it():
    exported = {
        ".".join(["beacon", *path.parent.relative_to(PROJECT).parts, name])
        for path, text in SOURCES.items()
        for names in re.findall(r"^__all__ = (\[.*?\])", text, re.MULTILINE | re.DOTALL)
        for name in ast.literal_eval(names)
    }
    documented = {spans_in(row[0])[0] for row in table_rows(PAGE["python.md"].text)[1:]}
    assert exported == documented == PROMISED
    for package, _, name in (each.rpartition(".") for each in PROMISED):
        assert getattr(import_module(package), name)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("service.Round", "reports followed spooled_events alerts notices pulled_events"),
        ("service.run_round", "targets on_progress forward_wait"),
        ("store.frame", "sql parameters"),
        ("store.reading", ""),
    ],
)
def test_no_export_gains_or_reorders_its_arguments_by_accident(name, arguments):
    package, _, name = name.partition(".")
    exported = getattr(import_module(f"beacon.{package}"), name)
    assert list(inspect.signature(exported).parameters) == arguments.split()


def test_the_exported_database_gains_no_method_by_accident():
    methods = {name for name in vars(Database) if not name.startswith("_")}
    private = {"columns", "connection", "insert", "next_revision", "revise", "transaction"}
    assert methods - private == {"rows", "run", "value"}
