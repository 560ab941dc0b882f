import re

import pytest

from beacon.rules.expression import condition_sql
from beacon.rules.fields import fields
from beacon.rules.syntax import ExpressionError, parse
from tests.rules.trial import outcomes, store_of


def check(event, expected):
    """None stands for an error, with which a rule does not match."""
    database = store_of([event])
    found = {source: outcomes(database, condition_sql(source))[0] for source in expected}
    assert found == expected


def test_every_field_reads_as_its_zero_value_when_a_fixture_leaves_it_out():
    zeros = {"string": '""', "int": "0", "double": "0.0", "bool": "false"}
    check({}, {f"e.{name} == {zeros.get(f.type, '[]')}": True for name, f in fields().items()})


def test_every_field_reads_as_a_fixture_gives_it():
    samples = {"int": 7, "double": 0.5, "bool": True}
    event, expected = {}, {}
    for name, field in fields().items():
        if field.type in samples:
            event[name] = samples[field.type]
            expected[f"e.{name} == {str(event[name]).lower()}"] = True
        elif field.type == "string" and not name.endswith(("timestamp", "_text")):
            event[name] = name
            expected[f'e.{name} == "{name}"'] = True
    check(event, expected)


def test_has_tells_whether_a_field_or_any_of_a_group_is_there():
    event = {
        "command": {"command": "ls", "exit_code": 0},
        "file": {"path": ""},
        "server": {"port": 0},
        "system_context": {"skills": [{"skill_name": "deploy"}]},
    }
    there = "command command.command command.exit_code server.port system_context.skills"
    absent = "file file.path command.duration_ms mcp approval.required gen_ai.usage tool"
    check(event, {f"has(e.{name})": True for name in there.split()})
    check(event, {f"has(e.{name})": False for name in absent.split()})
    skill = "e.system_context.skills[0]"
    check(event, {f"has({skill}.skill_name)": True, f"has({skill}.skill_name_hash)": False})


def test_an_error_gives_no_match_unless_the_rest_decides():
    error = "1 / e.command.exit_code == 1"
    expected = {
        error: None,
        f"!({error})": None,
        f"{error} || true": True,
        f"{error} || false": None,
        f"{error} && false": False,
        f"true ? true : {error}": True,
        f"({error} ? [] : []).all(x, x)": None,
        "!(e.gen_ai.request.stop_sequences[0] in [])": None,
        "[0, 1].exists(x, 1 / x == 1)": True,
        "[0, 2].exists(x, 1 / x == 1)": None,
        "[0, 2].all(x, 1 / x == 1)": False,
        "[1][-1] == 1": None,
        "9223372036854775807 + 1 > 0": None,
    }
    check({}, expected)


def test_text_after_a_zero_byte_is_still_seen():
    text = "e.prompt.text"
    sources = [f"{text}.endsWith('b')", rf"{text} == 'a\x00b'", f"{text}.matches('^a.b$')"]
    check({"prompt": {"text": "a\0b"}}, dict.fromkeys([*sources, f"size({text}) == 3"], True))


def test_a_macro_variable_hides_only_its_own_name():
    sources = [
        "['x'].all(command, e.command.command == 'ls' && command == 'x')",
        "[1].all(e, e == 1)",
        "[[1]].all(x, x.all(x, x == 1) && size(x) == 1)",
    ]
    check({"command": {"command": "ls"}}, dict.fromkeys(sources, True))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("e.model.lowerAscii() == 'a'", "lowerAscii() is not supported"),
        ("int(e.model) == 1", "int() is not supported"),
        ("timestamp(e.timestamp) > timestamp('2026')", "timestamp() is not supported"),
        ("size([1].map(x, x)) == 1", "map() or filter() is not supported"),
        ("size([1].filter(x, true)) == 1", "map() or filter() is not supported"),
        ("[1].exists_one(x, true)", "exists_one() is not supported"),
        ("'a' in {'a': 1}", "a map or message literal is not supported"),
        ("e.model == null", "null is not supported"),
        ("e.server.port == 1u", "an unsigned literal is not supported"),
        ("e.model == b'a'", "a bytes literal is not supported"),
        ("e.model.matches(e.branch)", "a pattern that is not a literal is not supported"),
        ("e.model.matches('(?=a)')", "invalid RE2 regular expression"),
        (r"e.model.matches('(a)\\1')", "invalid RE2 regular expression"),
        ("e.model == 1", '"==" cannot take string and int'),
        ("e.model && true", '"&&" cannot take string and bool'),
        ("e.server.port + 1.0 > 1", '"+" cannot take int and double'),
        ("e.model in [1]", '"in" cannot take string and list<int>'),
        ("size([1, 'a']) == 2", "cannot take int and string"),
        ("e.model.exists(x, true)", "exists() needs a list"),
        ("[1].all(x, x)", "all() needs a condition"),
        ("e.model", "must be true or false"),
        ("model == 'a'", 'unknown name "model"'),
        ("e.comand.command == ''", 'Did you mean "e.command.command"?'),
        ("has(e.file.pth)", 'Did you mean "e.file.path"?'),
        ("has(e.file).path == ''", '".path" cannot take bool'),
        ("e.file == ''", "e.file is a group of fields"),
        ("e['model'] == ''", "e is a group of fields"),
        ("e.raw.tool == ''", "e.raw can hold any JSON"),
        ("e.gen_ai.tool.call.result == ''", "e.gen_ai.tool.call.result can hold any JSON"),
        ("e.model ==", "not valid CEL"),
        ("(" * 500 + "true" + ")" * 500, "not valid CEL"),
        ("[1, 2].all(x, " * 6 + "true" + ")" * 6, "over 10,000 times"),
        (f"{list(range(200))}.all(x, " * 2 + "true))", "over 10,000 times"),
        ("1 / (" * 14 + "e.server.port" + ")" * 14 + " == 1", "too large"),
    ],
    ids=lambda text: text[:40],
)
def test_anything_else_is_refused_by_name(source, cause):
    with pytest.raises(ExpressionError, match=re.escape(cause)):
        condition_sql(source)


def test_a_condition_may_nest_deeper_than_protobuf_decodes_at_once():
    source = "true"
    for _ in range(28):
        source = f"false || false || false || ({source})"
    assert parse(source).value == "_||_"
