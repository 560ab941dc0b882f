"""Codex, set up in a scratch home to talk to the scripted model."""

import json
import shlex

from tests.live.rig.agents.agent import FAKE_KEY, Agent
from tests.live.rig.npm import Package
from tests.live.rig.script import Call
from tests.live.rig.terminal import ENTER

CONFIG = """\
model_provider = "scripted"
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false

[model_providers.scripted]
name = "scripted"
base_url = "{model_url}/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"

[tools.update_plan]
enabled = true

# Marks the offer of a newer model as seen, or its dialog would hold up the first prompt.
[notice.model_migrations]
"gpt-5.5" = "gpt-6-sol"

# Otherwise Codex writes to this file at each start: a first-run note, and a count of tips shown.
[tui]
screen_reader_detection_done = true
show_tooltips = false

[projects."{project}"]
trust_level = "trusted"
"""
UUID_LENGTH = 36


class Codex(Agent):
    package = Package("@openai/codex", "0.177.3", "codex")
    quit_command = "/quit"
    # Without it Codex leaves a server running.
    own_arguments = ("--no-daemon",)
    settings_patterns = (".codex/config.toml*", ".codex/hooks.json*")

    def __init__(self, home, project, model_url):
        super().__init__(home, project)
        self.variables = {"SCRIPTED_API_KEY": FAKE_KEY}
        home.write(".codex/config.toml", CONFIG.format(model_url=model_url, project=project))

    @staticmethod
    def review_hooks(terminal, *, trust):
        """Answers the dialog that Codex shows at its start while any hook is new."""
        terminal.wait_for("Hooks need review")
        terminal.press("2" if trust else "3")
        # Trusting takes a confirmation, which declining does not.
        if trust:
            terminal.wait_for("\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} 2. Trust all")
            terminal.press(ENTER)

    def session_ids(self):
        rollouts = self._home.path.glob(".codex/sessions/*/*/*/rollout-*.jsonl")
        return {path.stem[-UUID_LENGTH:] for path in rollouts}

    @staticmethod
    def read_call(path):
        return Codex.shell_call(shlex.join(["cat", path]))

    @staticmethod
    def shell_call(line):
        command = json.dumps({"cmd": line})
        return Call("exec", f"text(await tools.exec_command({command}));")
