"""Parses a dictionary in LIWC's .dic format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from unicodedata import normalize

from userkind.plugin import UserkindError

# The patterns' time, and the size of the tables for counting, grow with the products of these.
MAX_LINE, MAX_CATEGORIES, MAX_DEPTH, MAX_FOR_ENTRY = 500, 1000, 10, 100
MAX_ENTRIES, MAX_WORD_BYTES = 100_000, 1_500_000

_QUOTED = re.compile(r'(?<!\S)"([^"\t]+)"(?!\S)')  # as a spreadsheet saves a cell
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
    lines = list(_lines(text))
    marks = [place for place, (_, line) in enumerate(lines) if line.strip() == "%"][:2]
    if len(marks) < 2:
        raise UserkindError(
            "it is no LIWC dictionary, whose categories lie between two lines of %."
        )
    header = _Header(lines[marks[0] + 1 : marks[1]])
    entries: dict[object, Entry] = {}
    for number, line in lines[marks[1] + 1 :]:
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
        _limit(len(entry.categories) + len(entry.choices), MAX_FOR_ENTRY, "categories", number)
        _limit(len(entries), MAX_ENTRIES, "entries")
    spelt = sum(len(word.encode()) for entry in entries.values() for word in entry.words)
    _limit(spelt, MAX_WORD_BYTES, "bytes of words")
    return header.names, list(entries.values())


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Those that are not blank, with their numbers."""
    for number, written in enumerate(text.splitlines(), start=1):
        if line := normalize("NFKC", written).lower().replace("’", "'").rstrip():
            _limit(len(line), MAX_LINE, "characters", number)
            yield number, _QUOTED.sub(r"\1", line)


def _limit(count: int, most: int, what: str, line: int = 0) -> None:
    if count > most:
        raise UserkindError(f"{f'line {line}' if line else 'it'} has over {most:,} {what}.")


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
            if code in self._lineage:
                raise UserkindError(f"its header gives the number {code} to two categories.")
            _limit(len(above), MAX_DEPTH, "levels of categories")
            _limit(len(self.names) + 1, MAX_CATEGORIES, "categories")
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
            else:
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
