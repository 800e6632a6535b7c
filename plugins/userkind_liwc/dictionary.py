"""Counts a dictionary's categories in many texts at once."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from userkind_liwc.dic_file import Condition, Entry, parse
from userkind_liwc.texts import Texts, odd_words
from userkind_liwc.trie import Trie

# A word's code is its plain entry above these three bits, which spare most words a closer look.
_OPENS_PHRASE, _GOES_SECOND, _CONDITIONAL, _BITS = 1, 2, 4, 3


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
        flags: defaultdict[str, int] = defaultdict(int)
        for entry in entries:
            if len(entry.words) > 1:
                flags[entry.words[0]] |= _OPENS_PHRASE
                flags[entry.words[1]] |= _GOES_SECOND
            elif entry.condition or entry.choices:
                flags[entry.words[0]] |= _CONDITIONAL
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
        codes = {
            word: self._plain.get(word, 0) << _BITS | flags[word] for word in (*self._plain, *flags)
        }
        self._trie = Trie(codes, _merged)

    def count(self, texts: Texts) -> np.ndarray:
        """For each text: each category's count, then that of all matches."""
        width, lengths = len(self.categories) + 2, texts.lengths
        codes = self._trie.look_up(texts.spaced)
        entries, owners = codes >> _BITS, np.repeat(np.arange(len(lengths)), lengths)
        starts = np.r_[0, lengths.cumsum()]
        counts = np.zeros((len(lengths), width), np.intp)
        text = lru_cache(1)(texts.words)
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
        entries = map(self._plain.get, _patterns(words[at - 1]) if at else ())
        previous = self._sets[next(filter(None, entries), 0)]
        return not previous.isdisjoint(condition.categories_before)


def _merged(longer: int, shorter: int) -> int:
    """The longer pattern's entry if it has one, and the bits of both."""
    return longer | (shorter & (1 << _BITS) - 1 if longer >> _BITS else shorter)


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
