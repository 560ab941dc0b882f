"""Sessions on three machines, with every shape of chain, and the questions to ask about them."""

import random

from tests.support.claude import ClaudeSession
from tests.support.home import Home
from tests.support.transcript import marker

TASKS = [
    "SELECT * FROM chains ORDER BY root_harness, root_session_id",
    "SELECT * FROM chain_sessions ORDER BY harness, session_id",
    "SELECT * FROM usage ORDER BY session_id, position",
]


def lay_tangle(whole, folder):
    """Return the machines. The home `whole` gets all of their sessions, and is synced."""
    chance = random.Random(2)
    sources = {"ring0": ["ring2"], "ring1": ["ring0"], "ring2": ["ring1"], "alone": []}
    sources |= {"left": [], "right": [], "merged": ["left", "right"], "boss": [], "worker": []}
    sources |= {"orphan": ["absent"], "silent": ["alone"], "unpriced": [], "mixed": ["left"]}
    sources |= {f"long{n:03}": [f"long{n - 1:03}"] for n in range(1, 131)}
    for group, size in enumerate([3, 4, 6, 8, 12] * 2):
        names = [f"g{group}-{n:02}" for n in range(size)]
        sources |= {name: chance.sample(names, chance.choice([0, 1, 1, 2])) for name in names}
    machines = [Home(folder / f"machine{number}") for number in range(3)]
    for name, behind in sources.items():
        machine = machines[0] if name in ("boss", "worker") else chance.choice(machines)
        start = f"2026-01-05T10:{chance.randrange(50):02}:00Z"
        for home in (whole, machine):
            _save(home, name, behind, start)
    for home in (whole, machines[0]):
        home.run("sync")
        home.run("handoff", "link", "boss", "worker", "--kind", "delegation")
    return machines


def _save(home, name, sources, start):
    model = "unknown-model" if name in ("unpriced", "mixed") else "claude-sonnet-4-5"
    session = ClaudeSession(home.path, name, start=start, model=model, cwd=f"/work/{name[:2]}")
    session.prompt(f"Do {name} well. " + " ".join(marker("claude_code", s) for s in sources))
    if name != "silent":
        session.reply(cache_read=len(name) * 1000)
    if name in ("merged", "ring1", "boss"):
        session.subagent(f"{name}-helper", "Look around.").reply().save()
    if name == "alone":
        lost = ClaudeSession(home.path, "lost", start=start)
        lost.subagent("lost-helper", "Its parent has no transcript.").reply().save()
    session.save()
