"""`make fuzz` is seldom run, so this keeps its targets and its mutator working."""

from itertools import islice
from random import Random

import pytest

from tests.fuzz.mutation import Mutator
from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_a_seed_and_a_few_changes_of_it_pass_the_targets_checks(name):
    target = TARGETS[name]
    *_, seed = islice(target.seeds(), 2)
    mutator = Mutator([seed], target.code()[-1:], lambda data, _: data[1:])
    changed = [mutator.mutate(seed, Random(number)) for number in range(2)]
    assert any(files != seed for files in changed)
    for files in (seed, *changed):
        target.check(files, stores=name == "hooks" and files is seed)
