"""What every agent of the rig offers a test."""

import contextlib
import os

from tests.live.rig.terminal import Terminal

FAKE_KEY = "scripted-model-needs-no-real-key"


class Agent:
    """A subclass names its `package`, sets `variables` and writes its settings into the home."""

    quit_command = "/exit"
    own_arguments = ()
    prompt_arguments = ()

    def __init__(self, home, project):
        self._home = home
        self._project = project
        self.variables = {}

    def environment(self, **variables):
        """All that the agent needs, also when another program starts it by its bare name."""
        return environment_for(self._home, self, **variables)

    @contextlib.contextmanager
    def open(self, *arguments, **variables):
        """The terminal UI. It is left by its own command, so that it finishes its files."""
        command = [self.package.executable, *self.own_arguments, *arguments]
        with Terminal(command, self._project, self.environment(**variables)) as terminal:
            yield terminal
            self.quit(terminal)

    def open_with(self, prompt):
        return self.open(*self.prompt_arguments, prompt)

    def settings(self):
        """The bytes of each file that the subclass's `settings_patterns` find in the home."""
        found = (
            path for pattern in self.settings_patterns for path in self._home.path.glob(pattern)
        )
        return {path: path.read_bytes() for path in found if path.is_file()}

    def quit(self, terminal):
        terminal.submit(self.quit_command)
        terminal.wait_for_exit()


def environment_for(home, *agents, **variables):
    """An environment in which each of the agents is on PATH and talks to the scripted model."""
    folders = [str(agent.package.executable.parent) for agent in agents]
    environment = home.environment(PATH=os.pathsep.join([*folders, os.environ["PATH"]]))
    for agent in agents:
        environment |= agent.variables
    return environment | variables
