"""Cline, set up in a scratch home to talk to the scripted model."""

import subprocess

from tests.live.rig.agents.agent import FAKE_KEY, Agent
from tests.live.rig.isolation import require_isolation
from tests.live.rig.npm import Package
from tests.live.rig.script import Call


class Cline(Agent):
    package = Package("cline", "3.0.76", "cline")
    prompt_arguments = ("-i",)
    settings_patterns = (".cline/plugins/**/*", ".cline/hooks/*")

    def __init__(self, home, project, model_url):
        super().__init__(home, project)
        self.variables = {
            "CLINE_NO_AUTO_UPDATE": "1",
            "CLINE_TELEMETRY_DISABLED": "1",
            # The notice is a dialog that swallows keys.
            "CLINE_DISABLE_CLINE_PASS_NOTICE": "1",
        }
        provider = ["-p", "openai-compatible", "-m", "scripted-model", "-b", f"{model_url}/v1"]
        self._run("auth", *provider, "-k", FAKE_KEY)

    @staticmethod
    def shell_call(command):
        return Call("run_commands", {"commands": [command]})

    @staticmethod
    def read_call(path):
        return Call("read_files", {"files": [{"path": path}]})

    def stop_hub(self):
        """The terminal UI starts a hub that outlives it, whatever CLINE_SESSION_BACKEND_MODE is."""
        self._run("hub", "stop")

    def _run(self, *arguments):
        require_isolation()
        command = [self.package.executable, *arguments]
        subprocess.run(command, env=self.environment(), check=True, timeout=60)
