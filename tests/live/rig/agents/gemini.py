"""Gemini CLI, set up in a scratch home to talk to the scripted model."""

import json

from tests.live.rig.agents.agent import FAKE_KEY, Agent
from tests.live.rig.dialects.gemini_content import MODEL
from tests.live.rig.npm import Package
from tests.live.rig.script import Call


class Gemini(Agent):
    package = Package("@google/gemini-cli", "0.72.0", "gemini")
    quit_command = "/quit"

    def __init__(self, home, project, model_url):
        super().__init__(home, project)
        self.variables = {
            "GEMINI_API_KEY": FAKE_KEY,
            "GOOGLE_GEMINI_BASE_URL": model_url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": MODEL},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
        }
        home.write(".gemini/settings.json", json.dumps(settings))

    @staticmethod
    def read_call(path):
        return Call("read_file", {"file_path": path})
