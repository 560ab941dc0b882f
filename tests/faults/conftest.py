"""The seed, the number of rounds, the scenes, and the counts that a run ends with."""

import os
import random
import re
from collections import Counter
from pathlib import Path

import pytest

from tests.faults.copies import Receiver
from tests.faults.scenes import Scene

# Read now, because each test runs with an emptied environment.
SEED = os.environ.get("FAULTS_SEED") or str(random.randrange(10**6))
ROUNDS = int(os.environ.get("FAULTS_ROUNDS") or 1)
HAS_PRIVATE_MOUNTS = bool(os.environ.get("FAULTS_PRIVATE_MOUNTS"))


class Tally:
    def __init__(self):
        self.faults, self.rows = Counter(), Counter()

    def injected(self, kind, places):
        self.faults[kind] += len(places)
        print(*(f"{kind}: {place}" for place in places), sep="\n")

    def compared(self, expected, lost, doubled, repeats=0):
        self.rows.update(compared=expected, lost=len(lost), doubled=len(doubled), repeats=repeats)
        shown = [f"lost: {_brief(row)}" for row in lost[:4]]
        shown += [f"doubled: {_brief(row)}" for row in doubled[:4]]
        if shown:
            pytest.fail("\n".join([f"{len(lost)} lost, {len(doubled)} doubled", *shown]))


def _brief(row):
    return re.sub(r"'\w+': (NULL|false),? ?", "", row)


TALLY = Tally()


def pytest_generate_tests(metafunc):
    if "chance" in metafunc.fixturenames:
        metafunc.parametrize("chance", range(ROUNDS), indirect=True)


def pytest_report_collectionfinish(items):
    return [f"faults: SEED={SEED} ROUNDS={ROUNDS}"] if any(map(_is_a_fault, items)) else []


def pytest_terminal_summary(terminalreporter):
    if TALLY.faults:
        terminalreporter.section(f"faults: SEED={SEED} ROUNDS={ROUNDS}")
        counts = [
            *sorted(TALLY.faults.items()),
            ("forwarded copies that came twice, as they may", TALLY.rows["repeats"]),
            ("rows compared", TALLY.rows["compared"]),
            ("faults injected", TALLY.faults.total()),
            ("rows lost", TALLY.rows["lost"]),
            ("rows doubled", TALLY.rows["doubled"]),
        ]
        for name, count in counts:
            terminalreporter.line(f"{count:>9,}  {name}")


def _is_a_fault(item):
    return item.get_closest_marker("faults")


@pytest.fixture
def chance(request):
    """Its own for each test and round, so that one of them can be run again alone."""
    return random.Random(f"{SEED} {request.node.name}")


@pytest.fixture
def tally():
    return TALLY


@pytest.fixture(scope="session")
def receiver():
    with Receiver() as server:
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def scene_of(tmp_path_factory, receiver):
    """Scenes are made inside the first test that asks, and so in its emptied environment."""
    made = {}

    def scene_of(lay, *command):
        if (lay, command) not in made:
            folder = Path(tmp_path_factory.mktemp(lay.__name__))
            made[lay, command] = Scene(folder, receiver, lay, command or ("sync",))
        return made[lay, command]

    return scene_of


@pytest.fixture
def private_mounts():
    if not HAS_PRIVATE_MOUNTS:
        pytest.skip("needs the private mount namespace that `make test-faults` makes on Linux")
