"""Installs the agents. A step of its own, since the tests run where npm has no network."""

from tests.live.rig.agents.claude import Claude
from tests.live.rig.agents.cline import Cline
from tests.live.rig.agents.codex import Codex
from tests.live.rig.agents.gemini import Gemini
from tests.live.rig.agents.opencode import OpenCode

if __name__ == "__main__":
    for agent in (Claude, Cline, Codex, Gemini, OpenCode):
        agent.package.install_if_missing()
