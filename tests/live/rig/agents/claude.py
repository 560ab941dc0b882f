"""Claude Code, set up in a scratch home to talk to the scripted model."""

import json

from tests.live.rig.agents.agent import FAKE_KEY, Agent
from tests.live.rig.npm import Package


class Claude(Agent):
    package = Package("@anthropic-ai/claude-code", "2.1.358", "claude")
    settings_patterns = (".claude/settings*",)

    def __init__(self, home, project, model_url):
        super().__init__(home, project)
        self.variables = {
            "ANTHROPIC_BASE_URL": model_url,
            "ANTHROPIC_API_KEY": FAKE_KEY,
            "DISABLE_AUTOUPDATER": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            # Without it the default model is offered no to-do tool at all.
            "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1",
        }
        first_run_answers = {
            "hasCompletedOnboarding": True,
            "hasSeenAutoDefaultNudge": True,
            "projects": {str(project): {"hasTrustDialogAccepted": True}},
            "customApiKeyResponses": {"approved": [FAKE_KEY[-20:]]},
        }
        home.write(".claude.json", json.dumps(first_run_answers))
        permissions = {"defaultMode": "default", "allow": ["Bash"]}
        home.write(".claude/settings.json", json.dumps({"permissions": permissions}))

    def session_ids(self):
        return {path.stem for path in self._home.path.glob(".claude/projects/*/*.jsonl")}


class OldClaude(Claude):
    """The last version that ignores a whole settings file which names an unknown hook event."""

    package = Package("@anthropic-ai/claude-code", "2.1.100", "claude")

    def __init__(self, home, project, model_url):
        super().__init__(home, project, model_url)
        # With no network, it would otherwise show a failure that has nothing to do with hooks.
        self.variables["CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL"] = "1"
