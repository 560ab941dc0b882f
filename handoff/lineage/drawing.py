"""Draws chains as text: a tree for the terminal, or a Mermaid graph."""

from collections.abc import Iterator, Sequence

from ...core.config.timezone import in_zone
from ...core.model.event import SessionKey
from ...core.model.text import money, one_line
from .chains import Chain, Hop, Link

_TITLE_LENGTH = 48
_MAX_INDENT = 40 * 3


def as_tree(chains: Sequence[Chain]) -> str:
    return "\n\n".join("\n".join(_tree_lines(chain)) for chain in chains)


def _tree_lines(chain: Chain) -> Iterator[str]:
    hops = {hop.key: hop for hop in chain.sessions}
    onward: dict[SessionKey, list[Link]] = {key: [] for key in hops}
    for link in chain.links:
        onward[link.source].append(link)
    drawn: set[SessionKey] = set()
    waiting = [(hop.key, "", "", "") for hop in reversed(chain.sessions) if hop.depth == 0]
    while waiting:
        key, reason, lead, indent = waiting.pop()
        details = ["(shown above)"] if key in drawn else _details(hops[key])
        if not drawn and len(hops) > 1:
            reason = f"(whole chain: {chain.cost_in_words})"
        yield "  ".join([lead + _name(hops[key]), *details, reason]).rstrip()
        if key in drawn:
            continue
        drawn.add(key)
        indent = indent[:_MAX_INDENT]
        yield from (indent + "· " + line for line in _context_lines(chain, key))
        for number, link in enumerate(reversed(onward[key])):
            branch, below = ("├─ ", "│  ") if number else ("└─ ", "   ")
            waiting.append((link.target, link.reason, indent + branch, indent + below))


def _context_lines(chain: Chain, key: SessionKey) -> Iterator[str]:
    """Yield a line for each link of the kind `context` that the session has."""
    for each in chain.context:
        if key in (each.source.key, each.target.key):
            way, other = ("from", each.source) if key == each.target.key else ("for", each.target)
            yield f"context {way} {_name(other)}  {_details(other)[0]}  {each.link.reason}"


def as_mermaid(chains: Sequence[Chain]) -> str:
    context = {(c.source.key, c.target.key): c for chain in chains for c in chain.context}.values()
    hops = {hop.key: hop for chain in chains for hop in chain.sessions}
    hops |= {hop.key: hop for each in context for hop in (each.source, each.target)}
    names = {key: f"s{number}" for number, key in enumerate(hops)}
    lines = ["flowchart LR"]
    for key, hop in hops.items():
        parts = [_name(hop), *_details(hop)]
        lines.append(f'  {names[key]}["{"<br/>".join(map(_mermaid_text, parts))}"]')
    links = [link for chain in chains for link in chain.links] + [each.link for each in context]
    lines += [f"  {names[link.source]} {_arrow(link)} {names[link.target]}" for link in links]
    return "\n".join(lines)


def _arrow(link: Link) -> str:
    if link.kind == "context":
        return f"-. context {_mermaid_text(link.reason)} .->"
    return f"-- {_mermaid_text(link.reason)} -->"


def _name(hop: Hop) -> str:
    return f"{hop.harness} {hop.short_id}"


def _details(hop: Hop) -> list[str]:
    if not hop.known:
        return ["(not in the store)"]
    return [
        one_line(hop.title or "(no title)", _TITLE_LENGTH),
        f"{in_zone(hop.started_at):%Y-%m-%d %H:%M}" if hop.started_at else "",
        f"{hop.tokens:,} tokens",
        money(hop.cost_usd) if hop.tokens or hop.cost_usd else "no usage recorded",
    ]


def _mermaid_text(text: str) -> str:
    """Escape every character that Mermaid could take for syntax."""
    return "".join(c if c.isalnum() or c in " .,:_-/" else f"#{ord(c)};" for c in text)
