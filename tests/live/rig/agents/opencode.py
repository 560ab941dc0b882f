"""OpenCode, set up in a scratch home to talk to the scripted model."""

import json

from tests.live.rig.agents.agent import FAKE_KEY, Agent
from tests.live.rig.npm import Package
from tests.live.rig.script import Call


class OpenCode(Agent):
    package = Package("opencode-ai", "1.19.5", "opencode")
    prompt_arguments = ("--prompt",)
    settings_patterns = (".config/opencode/opencode.*", ".config/opencode/plugins/**/*")

    def __init__(self, home, project, model_url):
        super().__init__(home, project)
        self.variables = {
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            # Once there is any plugin, OpenCode's start waits for npm to fetch its plugin package.
            "npm_config_offline": "true",
        }
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{model_url}/v1", "apiKey": FAKE_KEY},
            "models": {"scripted-model": {}},
        }
        config = {
            # OpenCode rewrites a file that lacks this key.
            "$schema": "https://opencode.ai/config.json",
            "provider": {"scripted": provider},
            "model": "scripted/scripted-model",
        }
        home.write(".config/opencode/opencode.json", json.dumps(config))

    @staticmethod
    def shell_call(command):
        return Call("bash", {"command": command, "description": "Run a command"})

    @staticmethod
    def read_call(path):
        return Call("read", {"filePath": path})
