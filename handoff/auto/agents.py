"""Lists the agents whose command hooks drive the automatic handoff."""

from ...runtimes.base.auto_handoff import AutoHandoff
from ...runtimes.registry import RUNTIMES, part_of

AGENTS: dict[str, AutoHandoff] = {
    runtime.name: module.AUTO_HANDOFF
    for runtime in RUNTIMES
    if (module := part_of(runtime, "auto_handoff"))
}
