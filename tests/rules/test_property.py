"""The compiled SQL against the CEL interpreter. For more seeds, raise SEEDS."""

from itertools import product

import pytest
from cel_expr_python import cel

from beacon.rules.expression import condition_sql
from tests.rules.generator import DOUBLES, INTS, PATTERNS, TEXTS, Generator
from tests.rules.trial import outcomes, store_of

SEEDS = 4
INTERPRETER = cel.NewEnv()


def disagreements(sources, events):
    """`events` are pairs from `Generator.event`. An error is None, on both sides."""
    database = store_of([given for given, _ in events])
    for source in sources:
        program = INTERPRETER.compile(source, disable_check=True)
        values = [program.eval(data={"e": whole}).value() for _, whole in events]
        expected = [value if isinstance(value, bool) else None for value in values]
        found = outcomes(database, condition_sql(source))
        for (given, _), wanted, got in zip(events, expected, found, strict=True):
            if wanted != got:
                yield f"{source} is {wanted}, not {got}, on {given}"
                break


@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_sql_agrees_with_the_interpreter_on_generated_conditions(seed):
    generator = Generator(seed)
    events = [generator.event() for _ in range(16)]
    sources = [generator.expression(depth=1 + number % 4) for number in range(120)]
    assert list(disagreements(sources, events)) == []


def test_every_pattern_agrees_with_the_interpreter_on_every_text():
    events = [({"prompt": {"text": text}},) * 2 for text in TEXTS if "\0" not in text]
    sources = [f"e.prompt.text.matches({pattern!r})" for pattern in PATTERNS]
    assert list(disagreements(sources, events)) == []


@pytest.mark.parametrize("operator", ["+", "-", "*", "/", "%"])
def test_arithmetic_agrees_with_the_interpreter_on_every_pair_of_extremes(operator):
    events = [
        ({"server": {"port": left}, "command": {"exit_code": right}},) * 2
        for left, right in product(INTS, INTS)
    ]
    operands = product(["e.server.port", str(-(2**63))], ["e.command.exit_code", "0", "-1", "2"])
    tests = ["< 0", "== 0", "> 2"]
    sources = [f"{left} {operator} {right} {test}" for left, right in operands for test in tests]
    assert list(disagreements(sources, events)) == []


def test_nan_and_the_zeros_agree_with_the_interpreter_alone_and_in_lists():
    cost = "e.gen_ai.usage.cost_usd"
    events = [({"gen_ai": {"usage": {"cost_usd": value}}},) * 2 for value in DOUBLES]
    numbers = [cost, f"({cost} / {cost})", f"(1.0 / -{cost})", "0.0", "-0.0", "(0.0 / 0.0)"]
    forms = ["{} == {}", "{} != {}", "{} >= {}", "{} in [{}]", "[{}] != [{}]", "[{}] in [[{}]]"]
    sources = [form.format(*pair) for form in forms for pair in product(numbers, numbers)]
    assert list(disagreements(sources, events)) == []
