"""A heavy user's synthetic Claude Code and Codex history, of any size.

Transcripts go to HOME/.claude/projects, rollouts to HOME/.codex/sessions, and the empty git
repositories they name to HOME/code. HOME/truth.json lists what a correct reader should find:
totals, handoff links, planted secrets, and "probe" sessions holding facts that a handoff brief
ought to keep. The same arguments and HOME give the same bytes.

Records follow Claude Code 2.1.358 and two generations of Codex, 0.120 and 0.177. The to-do list
and rate-limit records follow older releases. There are no subagents or forks.
"""

from .writer import write_history

__all__ = ["write_history"]
