"""Decides which edit wrote each line of a change, and which sessions have enough to be named."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from ...core.model.event import SessionKey
from .candidates import Setting
from .edits import Edit
from .patches import FilePatch, comparable

Evidence = Literal["lines", "removed", "nearby", "commit"]
Owner = Callable[[SessionKey], SessionKey]
"""Returns the session that a subagent worked for, and any other session itself."""

_LEAST_SHARE = 0.2
_MANY_LINES = 10
_SEVERAL_LINES = 3
_TELLING_LENGTH = 30
_SHORTEST_CHANGE = 6


class Credit(NamedTuple):
    """One line of a change, with the edit that made it."""

    path: str
    number: int
    edit: Edit
    evidence: Evidence
    is_unseen: bool = False
    """True if the line would be in the part of the diff that the store cut."""


class Matcher:
    """Compares the patches of one change with the edits that may have made it."""

    def __init__(
        self, edits: Mapping[FilePatch, Sequence[Edit]], setting: Setting, owner: Owner
    ) -> None:
        self._edits, self._setting, self._owner = edits, setting, owner

    def of_commit(self, committer: SessionKey | None) -> tuple[list[list[Credit]], int]:
        """Return the lines of each session to name, best first, and how many were compared."""
        credits, total = self._additions()
        named = self._named(credits, total, committer)
        if not named and sum(len(patch.removed) for patch in self._edits) > total:
            credits, total = self._removals()
            named = self._named(credits, total, committer)
        return named, total

    def of_line(self, patch: FilePatch, number: int) -> Credit | None:
        """Return who wrote one added line, if the line or those around it leave little doubt."""
        hunk = next((hunk for hunk in patch.hunks if number in hunk.added), None)
        if hunk is None:
            return None
        credits = {credit.number: credit for credit in self._credits(patch, patch.added)}
        distinctive = [at for at in hunk.added if at in patch.added]
        above = [at for at in distinctive if at < number][-1:]
        below = [at for at in distinctive if at > number][:1]
        around = [credits.get(at) for at in above + below]
        line = comparable(hunk.added[number])
        if credit := credits.get(number):
            author = self._owner(credit.edit.session)
            is_backed = any(c and self._owner(c.edit.session) == author for c in around)
            is_telling = len(line) >= _TELLING_LENGTH or not around
            is_sure = is_backed or (is_telling and not self._is_doubtful(credit.edit))
            return credit if is_sure else None
        if number in patch.added:
            return None
        # A short or repeated line belongs to an edit that has it, and wrote the lines around it.
        holders = [c for c in around if c and (c.is_unseen or c.edit.has(line))]
        authors = {self._owner(credit.edit.session) for credit in holders}
        if len(authors) == 1 and len(holders) == len(around):
            return max(holders, key=lambda c: c.is_unseen)._replace(
                number=number, evidence="nearby"
            )
        return None

    def _additions(self) -> tuple[list[Credit], int]:
        # A line that the commit only moves was written for an earlier commit.
        moved = {line for patch in self._edits for line in patch.removed}
        credits: list[Credit] = []
        total = 0
        for patch in self._edits:
            lines = {at: line for at, line in patch.added.items() if line not in moved}
            found = self._credits(patch, lines)
            credits += found
            total += len(found) if patch.is_generated else len({*lines, *(c.number for c in found)})
        return credits, total

    def _removals(self) -> tuple[list[Credit], int]:
        credits: list[Credit] = []
        total = 0
        for patch, edits in self._edits.items():
            recent = [edit for edit in edits if not self._is_doubtful(edit)]
            recent.sort(key=lambda edit: edit.time)
            remover = {line: edit for edit in recent for line in edit.removed}
            if patch.is_deleted and recent and recent[-1].row.get("file_operation") == "delete":
                remover = dict.fromkeys(patch.removed, recent[-1])
            found = [remover[line] for line in patch.removed if line in remover]
            credits += [Credit(patch.path, 0, edit, "removed") for edit in found]
            total += len(found if patch.is_generated else patch.removed)
        return credits, total

    def _credits(self, patch: FilePatch, lines: Mapping[int, str]) -> list[Credit]:
        """Give each of these lines of the file to at most one edit."""
        edits, wanted = self._edits[patch], set(lines.values())
        written: dict[SessionKey, set[str]] = defaultdict(set)
        for edit in edits:
            written[self._owner(edit.session)] |= edit.added & wanted

        def rank(edit: Edit) -> tuple[object, ...]:
            return (
                not self._is_doubtful(edit),
                self._setting.is_here(edit),
                # An edit after the author's date applied the lines again, as in a rebase.
                edit.time.replace(microsecond=0) <= self._setting.authored_at,
                not edit.may_repeat,
                0 if edit.may_repeat else len(written[self._owner(edit.session)]),
                # A line that is written again with its whole file belongs to its first writer.
                self._setting.until - edit.time if edit.may_repeat else edit.time,
                edit.row["position"],
            )

        edits = sorted(edits, key=rank)
        writer = {line: edit for edit in edits for line in edit.added & wanted}
        credits = {
            at: Credit(patch.path, at, edit, "nearby", is_unseen=True)
            for edit in edits
            for at in _within_cut(edit, patch)
            if at in lines
        }
        for at, line in lines.items():
            # Another session's line of the same text does not outweigh the place in the file.
            if line in writer and (
                at not in credits or rank(writer[line]) >= rank(credits[at].edit)
            ):
                credits[at] = Credit(patch.path, at, writer[line], "lines")
        credits |= {credit.number: credit for credit in self._short_changes(patch, edits)}
        return list(credits.values())

    def _short_changes(self, patch: FilePatch, edits: Sequence[Edit]) -> Iterator[Credit]:
        """Match each hunk without a distinctive line, such as `max = 5`, as a whole."""
        every_line = {comparable(line) for hunk in patch.hunks for line in hunk.added.values()}
        every_line.add("")
        # An edit with other lines than these was made for another commit.
        fitting = [e for e in edits if e.added <= every_line and not self._is_doubtful(e)]
        for hunk in patch.hunks if fitting else []:
            added = set(map(comparable, hunk.added.values())) - {""}
            removed = set(map(comparable, hunk.removed)) - {""}
            is_short = added and not any(at in patch.added for at in hunk.added)
            if is_short and sum(map(str.isalnum, "".join(added | removed))) >= _SHORTEST_CHANGE:
                for edit in fitting:
                    if added <= edit.added and removed <= edit.removed:
                        yield from (Credit(patch.path, at, edit, "lines") for at in hunk.added)

    def _named(
        self, credits: Sequence[Credit], total: int, committer: SessionKey | None
    ) -> list[list[Credit]]:
        by_session: dict[SessionKey, list[Credit]] = defaultdict(list)
        for credit in credits:
            by_session[self._owner(credit.edit.session)].append(credit)
        named: list[list[Credit]] = []
        for session, own in sorted(by_session.items(), key=lambda item: (-len(item[1]), item[0])):
            doubtful = {e for e in {credit.edit for credit in own} if self._is_doubtful(e)}
            sure = sum(credit.edit not in doubtful for credit in own)
            if (
                session == committer
                # One line in common may be chance, unless it is half of the change.
                or sure >= max(_LEAST_SHARE * total, min(2, total / 2))
                or len(own) >= max(_SEVERAL_LINES, total / 2)
                # A squash of many sessions' work leaves each of them a small share.
                or (sure >= _MANY_LINES and len(credits) >= _LEAST_SHARE * total)
            ):
                named.append(own)
        return named

    def _is_doubtful(self, edit: Edit) -> bool:
        return edit.time < self._setting.since or self._setting.is_elsewhere(edit)


def _within_cut(edit: Edit, patch: FilePatch) -> range:
    """Return the numbers of the lines that lie between the two stored ends of a cut diff."""
    if not edit.is_cut:
        return range(0)
    counts = Counter(patch.added.values())
    unique = {at: line for at, line in patch.added.items() if counts[line] == 1}
    before = [at for at, line in unique.items() if line in edit.before_cut]
    after = [at for at, line in unique.items() if line in edit.after_cut]
    if min(len(before), len(after)) < _SEVERAL_LINES:
        return range(0)
    return range(max(before) + 1, min(after))
