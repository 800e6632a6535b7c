"""Looks up all the words of a long text together, a byte of each at a time."""

from collections.abc import Callable, Mapping

import numpy as np

_SPACE = ord(" ")


class Trie:
    """Gives each word a number, from the `values` of the word itself and of its stems with a *.

    `merge` takes the value of a longer pattern, and the result for all the shorter ones.
    """

    def __init__(self, values: Mapping[str, int], merge: Callable[[int, int], int]) -> None:
        listed = {pattern.encode(): value for pattern, value in values.items()}
        stems = [pattern.removesuffix(b"*") for pattern in listed]
        prefixes = sorted({stem[:end] for stem in stems for end in range(1, len(stem) + 1)})
        states = {prefix: state for state, prefix in enumerate([b"", *prefixes])}
        parents = [states[prefix[:-1]] for prefix in prefixes]
        passing, ending = [0], [0]
        for prefix, parent in zip(prefixes, parents, strict=True):
            passing.append(merge(listed.get(prefix + b"*", 0), passing[parent]))
            ending.append(merge(listed.get(prefix, 0), passing[-1]))

        alphabet = [_SPACE, *{prefix[-1] for prefix in prefixes}]
        self._columns = np.zeros(256, np.int32)
        self._columns[alphabet] = np.arange(len(alphabet)) + 1
        # By state and byte: where the next state's row starts, or below zero the word's number.
        table = np.repeat(~np.array(passing, np.int32)[:, None], len(alphabet) + 1, axis=1)
        table[:, self._columns[_SPACE]] = ~np.array(ending)
        letters = self._columns[[prefix[-1] for prefix in prefixes]]
        table[parents, letters] = np.arange(1, len(table)) * table.shape[1]
        self._table = table.ravel()

    def look_up(self, text: str) -> np.ndarray:
        """For a text that has only words and spaces, and a space at each end."""
        data = np.frombuffer(text.encode(), np.uint8)
        places = np.flatnonzero((data[:-1] == _SPACE) > (data[1:] == _SPACE))
        found, words = np.zeros(len(places), np.int32), np.arange(len(places))
        states = found.copy()
        while len(words):
            places += 1
            found[words] = states = self._table.take(states + self._columns.take(data.take(places)))
            going = np.flatnonzero(states >= 0)
            words, states, places = words.take(going), states.take(going), places.take(going)
        return ~found
