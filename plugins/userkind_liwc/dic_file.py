"""Parses a dictionary in LIWC's .dic format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from unicodedata import normalize

from userkind.plugin import UserkindError

_CATEGORY = re.compile(r"\s*(\d+)\s+(.+?)(?:\s+\(.*\))?\s*")
# 131, or <of>131/125 by the next word, or (02 134)125/464 by the categories of the word before.
_CODE = re.compile(r"(?:<([^>]+)>|\(([\d\s]+)\))?(\d+)(?:/(\d+))?")
_ENTRY = re.compile(rf"(?:\(([^)]+)\)\s+)?(.+?)((?:\s+{_CODE.pattern})+)")
_TABBED_ENTRY = re.compile(
    rf"(?:\(([^)\t]+)\) +)?([^\t]+?) *((?:\t\s*{_CODE.pattern})(?:\s+{_CODE.pattern})*)"
)


@dataclass(frozen=True)
class Condition:
    """What must stand around an entry: some words before or after it, or a category before it."""

    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    categories_before: frozenset[int] = frozenset()


@dataclass
class Entry:
    """Words, of which any may end in *, and the places of the categories that they count for.

    Each of the `choices` adds its first set of categories if its condition holds, else its second.
    """

    words: tuple[str, ...]
    condition: Condition | None
    categories: set[int] = field(default_factory=set)
    choices: list[tuple[Condition, set[int], set[int]]] = field(default_factory=list)


def parse(text: str) -> tuple[list[str], list[Entry]]:
    """The names of the categories, and the entries. One that is listed twice has both lists."""
    lines = list(enumerate(normalize("NFKC", text).lower().replace("’", "'").splitlines(), start=1))
    marks = [number for number, line in lines if line.strip() == "%"][:2]
    if len(marks) < 2:
        raise UserkindError(
            "it is no LIWC dictionary, whose categories lie between two lines of %."
        )
    header = _Header(lines[marks[0] : marks[1] - 1])
    entries: dict[object, Entry] = {}
    for number, line in lines[marks[1] :]:
        if not line.strip():
            continue
        found = _TABBED_ENTRY.fullmatch(line.strip()) or _ENTRY.fullmatch(line.strip())
        if not found:
            raise UserkindError(f'line {number}, "{line[:40]}", is not a word and its categories.')
        words, condition = tuple(found[2].split()), found[1] and header.condition(found[1])
        entry = entries.setdefault((words, condition), Entry(words, condition or None))
        for after, before, code, other in _CODE.findall(found[3]):
            then, otherwise = (header.with_parents(c, number) for c in (code, other))
            if after or before:
                choice = header.condition(before) if before else Condition(after=(*after.split(),))
                entry.choices.append((choice, then, otherwise))
            else:
                entry.categories |= then | otherwise
    return header.names, list(entries.values())


class _Header:
    """The categories. One that is indented by more than a space beyond another lies within it."""

    def __init__(self, lines: list[tuple[int, str]]) -> None:
        self.names: list[str] = []
        self._lineage: dict[int, list[int]] = {}
        above: list[tuple[int, int]] = []
        for indent, code, name in self._listed(lines):
            above = [*(pair for pair in above if pair[0] + 1 < indent), (indent, len(self.names))]
            if code is None:  # a heading, such as "Other Grammar", which only ends a branch
                above.pop()
                continue
            self._lineage[code] = [place for _, place in above]
            self.names.append(name)
        if not self.names:
            raise UserkindError("it lists no category between its two lines of %.")

    @staticmethod
    def _listed(lines: list[tuple[int, str]]) -> Iterator[tuple[int, int | None, str]]:
        for _, line in lines:
            indent = len(line.expandtabs()) - len(line.expandtabs().lstrip())
            if found := _CATEGORY.fullmatch(line):
                yield indent, int(found[1]), found[2]
            elif line.strip():
                yield indent, None, line

    def with_parents(self, code: str, line: int) -> set[int]:
        if code and int(code) not in self._lineage:
            raise UserkindError(f"line {line} has the category {code}, which its header lacks.")
        return set(self._lineage[int(code)]) if code else set()

    def condition(self, written: str) -> Condition:
        """What brackets hold: the numbers of categories, a category's long name, or words."""
        parts = written.split()
        if all(map(str.isdecimal, parts)):
            known = (self._lineage[int(part)] for part in parts if int(part) in self._lineage)
            return Condition(categories_before=frozenset(lineage[-1] for lineage in known))
        # "(i) like" and "(we) like" mean those words, though categories go by them too.
        if len(written) > 4 and written in self.names:
            return Condition(categories_before=frozenset([self.names.index(written)]))
        return Condition(before=tuple(parts))
