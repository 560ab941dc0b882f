"""List every agent that Beacon can start, whether or not it reads that agent's sessions."""

from .launch_only import LAUNCH_ONLY
from .registry import RUNTIMES

LAUNCHERS = (*(runtime.launcher for runtime in RUNTIMES if runtime.launcher), *LAUNCH_ONLY)
LAUNCHER_OF = {launcher.harness: launcher for launcher in LAUNCHERS}
