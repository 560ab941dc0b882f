"""Draws chains as text: a tree for the terminal, or a Mermaid graph."""

from collections.abc import Iterator, Sequence

from ...core.model.event import SessionKey
from ...core.model.text import money, one_line
from .chains import Chain, Hop

_TITLE_LENGTH = 48
_MAX_INDENT = 40 * 3


def as_tree(chains: Sequence[Chain]) -> str:
    return "\n\n".join("\n".join(_tree_lines(chain)) for chain in chains)


def _tree_lines(chain: Chain) -> Iterator[str]:
    hops = {hop.key: hop for hop in chain.sessions}
    children: dict[SessionKey, list[SessionKey]] = {key: [] for key in hops}
    for link in chain.links:
        children[link.source].append(link.target)
    verified = {link.target for link in chain.links if link.verified}
    drawn: set[SessionKey] = set()
    waiting = [(hop.key, "", "") for hop in reversed(chain.sessions) if hop.depth == 0]
    while waiting:
        key, lead, indent = waiting.pop()
        name = f"{lead}{key[0]} {hops[key].short_id}"
        if key in drawn:
            yield f"{name}  (shown above)"
            continue
        drawn.add(key)
        yield "  ".join([name, *_details(hops[key]), *["verified"] * (key in verified)])
        indent = indent[:_MAX_INDENT]
        for number, child in enumerate(reversed(children[key])):
            branch, below = ("├─ ", "│  ") if number else ("└─ ", "   ")
            waiting.append((child, indent + branch, indent + below))


def as_mermaid(chains: Sequence[Chain]) -> str:
    hops = [hop for chain in chains for hop in chain.sessions]
    names = {hop.key: f"s{number}" for number, hop in enumerate(hops)}
    lines = ["flowchart LR"]
    for hop in hops:
        parts = [f"{hop.harness} {hop.short_id}", *_details(hop)]
        lines.append(f'  {names[hop.key]}["{"<br/>".join(map(_mermaid_text, parts))}"]')
    lines += [
        f"  {names[link.source]} {'-- verified ' * link.verified}--> {names[link.target]}"
        for chain in chains
        for link in chain.links
    ]
    return "\n".join(lines)


def _details(hop: Hop) -> list[str]:
    if not hop.known:
        return ["(not in the store)"]
    return [
        one_line(hop.title or "(no title)", _TITLE_LENGTH),
        f"{hop.started_at:%Y-%m-%d %H:%M}",
        f"{hop.tokens:,} tokens",
        money(hop.cost_usd),
    ]


def _mermaid_text(text: str) -> str:
    """Escape every character that Mermaid could take for syntax."""
    return "".join(c if c.isalnum() or c in " .,:_-/" else f"#{ord(c)};" for c in text)
