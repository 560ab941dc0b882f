"""Installs the agents. A step of its own, since the tests run where npm has no network."""

from tests.live.rig.agents.claude import Claude
from tests.live.rig.agents.codex import Codex

if __name__ == "__main__":
    for agent in (Claude, Codex):
        agent.package.install_if_missing()
