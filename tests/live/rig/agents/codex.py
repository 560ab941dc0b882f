"""Codex, set up in a scratch home to talk to the scripted model."""

import contextlib

from tests.live.rig.npm import Package
from tests.live.rig.terminal import Terminal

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

[projects."{project}"]
trust_level = "trusted"
"""
UUID_LENGTH = 36


class Codex:
    package = Package("@openai/codex", "0.177.3", "codex")

    def __init__(self, home, project, model_url):
        self._home = home
        self._project = project
        self.variables = {"SCRIPTED_API_KEY": "scripted-model-needs-no-real-key"}
        home.write(".codex/config.toml", CONFIG.format(model_url=model_url, project=project))

    @contextlib.contextmanager
    def open(self, *arguments, **variables):
        """The terminal UI. It is left by its own command, so that it finishes its files."""
        environment = self._home.environment(**self.variables, **variables)
        # Without --no-daemon it leaves a server running.
        command = [self.package.executable, "--no-daemon", *arguments]
        with Terminal(command, self._project, environment) as terminal:
            yield terminal
            terminal.submit("/quit")
            terminal.wait_for_exit()

    def session_ids(self):
        rollouts = self._home.path.glob(".codex/sessions/*/*/*/rollout-*.jsonl")
        return {path.stem[-UUID_LENGTH:] for path in rollouts}
