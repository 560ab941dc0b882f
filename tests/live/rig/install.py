"""Installs the agents and xterm.js, beforehand: the tests run where npm has no network."""

import os

from beacon.terminal import xterm
from tests.live.rig.agents.claude import Claude, OldClaude
from tests.live.rig.agents.cline import Cline
from tests.live.rig.agents.codex import Codex
from tests.live.rig.agents.gemini import Gemini
from tests.live.rig.agents.opencode import OpenCode
from tests.live.rig.npm import INSTALL_ROOT

XTERM_HOME = INSTALL_ROOT / "beacon"

if __name__ == "__main__":
    for agent in (Claude, OldClaude, Cline, Codex, Gemini, OpenCode):
        agent.package.install_if_missing()
    os.environ["BEACON_HOME"] = str(XTERM_HOME)
    xterm.set_up()
