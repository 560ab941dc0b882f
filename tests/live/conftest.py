"""The real agents, in a scratch project, with a scripted model behind them."""

import subprocess

import pytest

from tests.live.rig.agents.claude import Claude
from tests.live.rig.agents.cline import Cline
from tests.live.rig.agents.codex import Codex
from tests.live.rig.agents.gemini import Gemini
from tests.live.rig.agents.opencode import OpenCode
from tests.live.rig.model_server import ModelServer


@pytest.fixture
def project(home):
    folder = home.write("shop/cart.py", "def total(prices):\n    return sum(prices)\n").parent
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", folder], check=True)
    return folder


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture
def claude(home, project, model):
    return Claude(home, project, model.url)


@pytest.fixture
def codex(home, project, model):
    return Codex(home, project, model.url)


@pytest.fixture
def opencode(home, project, model):
    return OpenCode(home, project, model.url)


@pytest.fixture
def cline(home, project, model):
    agent = Cline(home, project, model.url)
    yield agent
    agent.stop_hub()


@pytest.fixture
def gemini(home, project, model):
    return Gemini(home, project, model.url)
