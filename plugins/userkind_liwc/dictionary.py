"""Counts a dictionary's categories in many texts at once."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache, reduce
from operator import or_

import numpy as np

from userkind_liwc.dic_file import Condition, Entry, parse
from userkind_liwc.texts import odd_words

# A word's code is its plain entry above these three bits, which spare most words a closer look.
_OPENS_PHRASE, _GOES_SECOND, _CONDITIONAL, _BITS = 1, 2, 4, 3


class _Memo(dict[str, int]):
    """Remembers a function's results, in half the time that `lru_cache` takes for each word."""

    def __init__(self, function: Callable[[str], int]) -> None:
        self._function = function

    def __missing__(self, word: str) -> int:
        if len(self) > 1 << 18:
            self.clear()
        return self.setdefault(word, self._function(word))


class Dictionary:
    """A word counts for its own entry, or else for the longest stem with a *.

    A phrase or a conditional entry comes first, the longest of them. It counts once for each of
    its words, which are not looked up again.
    """

    def __init__(self, text: str) -> None:
        self.categories, entries = parse(text)
        self._plain: dict[str, int] = {}
        self._in_context: dict[str, list[Entry]] = {}
        self._sets: list[set[int]] = [set()]
        self._flags: defaultdict[str, int] = defaultdict(int)
        for entry in entries:
            if len(entry.words) > 1:
                self._flags[entry.words[0]] |= _OPENS_PHRASE
                self._flags[entry.words[1]] |= _GOES_SECOND
            elif entry.condition or entry.choices:
                self._flags[entry.words[0]] |= _CONDITIONAL
            if len(entry.words) > 1 or entry.condition or entry.choices:
                self._in_context.setdefault(entry.words[0], []).append(entry)
            else:
                self._plain[entry.words[0]] = len(self._sets)
                self._sets.append(entry.categories)
        # A row for each plain entry: its categories, then the column for all matches, then a spare.
        width = len(self.categories)
        self._columns = np.full((len(self._sets), max(map(len, self._sets)) + 1), width + 1)
        for row, categories in zip(self._columns[1:], self._sets[1:], strict=True):
            row[: len(categories) + 1] = [*categories, width]
        self.odd_words = odd_words(word for entry in entries for word in entry.words)
        self._code = _Memo(self._look_up).__getitem__

    def count(self, words: list[str], lengths: np.ndarray) -> np.ndarray:
        """For texts of so many lower-case words: each category's count, then that of all."""
        width = len(self.categories) + 2
        codes = np.fromiter(map(self._code, words), np.intp, len(words))
        entries, owners = codes >> _BITS, np.repeat(np.arange(len(lengths)), lengths)
        starts = np.r_[0, lengths.cumsum()]
        counts = np.zeros((len(lengths), width), np.intp)
        text = lru_cache(1)(lambda owner: words[starts[owner] : starts[owner + 1]])
        free = 0  # the first word that no phrase has taken
        maybe_phrase = (codes & _OPENS_PHRASE > 0) & (np.roll(codes, -1) & _GOES_SECOND > 0)
        for place in np.flatnonzero(maybe_phrase | (codes & _CONDITIONAL > 0)).tolist():
            owner = owners[place]
            if place >= free and (found := self._match(text(owner), place - starts[owner])):
                size, categories = found
                counts[owner, [*categories, width - 2]] += size
                free = place + size
                entries[place:free] = 0
        matched = np.flatnonzero(entries)
        cells = self._columns[entries[matched]] + owners[matched, None] * width
        counts += np.bincount(cells.ravel(), minlength=counts.size).reshape(counts.shape)
        return counts[:, :-1]

    def _look_up(self, word: str) -> int:
        patterns = list(_patterns(word))
        entry = next((self._plain[p] for p in patterns if p in self._plain), 0)
        return reduce(or_, (self._flags.get(pattern, 0) for pattern in patterns), entry << _BITS)

    def _match(self, words: list[str], at: int) -> tuple[int, set[int]] | None:
        fitting = [
            entry
            for pattern in _patterns(words[at])
            for entry in self._in_context.get(pattern, ())
            if _stands(entry.words, words, at)
            and (not entry.condition or self._holds(entry.condition, words, at, len(entry.words)))
        ]
        if not fitting:
            return None
        best = max(fitting, key=_reach)
        size, categories = len(best.words), set(best.categories)
        for condition, then, otherwise in best.choices:
            categories |= then if self._holds(condition, words, at, size) else otherwise
        return size, categories

    def _holds(self, condition: Condition, words: list[str], at: int, size: int) -> bool:
        if condition.after:
            return _stands(condition.after, words, at + size)
        if condition.before:
            return _stands(condition.before, words, at - len(condition.before))
        previous = self._sets[self._code(words[at - 1]) >> _BITS] if at else set()
        return not previous.isdisjoint(condition.categories_before)


def _patterns(word: str) -> Iterator[str]:
    """What an entry that matches the word could be, the best first."""
    yield word
    yield from (f"{word[:end]}*" for end in range(min(len(word), 40), 0, -1))


def _stands(patterns: tuple[str, ...], words: list[str], at: int) -> bool:
    return 0 <= at <= len(words) - len(patterns) and all(
        word == pattern or (pattern[-1] == "*" and word.startswith(pattern[:-1]))
        for pattern, word in zip(patterns, words[at : at + len(patterns)], strict=True)
    )


def _reach(entry: Entry) -> tuple[int, int]:
    return len(entry.words), 1 + len(entry.condition.before) if entry.condition else 0
