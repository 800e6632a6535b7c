"""Finds given names among a text's letters, and weighs how female or male they are.

Every run of 2 to 12 letters is looked up in a table of name frequencies. Each hit gets a weight
from how common and long the name is and how well it sits between word boundaries, and the result
is the weighted mean of the hits, with "no name here" as one more candidate of weight 1. So
"sarahjones92" gives Sarah, and "marathon" does not give Mara.
"""

import gzip
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from userkind.plugin import Tensor
from userkind_name.spelling import Spelling
from userkind_name.vocabulary import Role

_LONGEST = 12
_PER_LOG_COUNT = 0.35
_PER_LOG_LENGTH = 2.45
# A title or a listed name is as good a sign of a person as a fair hit, and a far better one of
# gender: "Mrs John Smith" is a woman.
_LISTED_EVIDENCE, _LISTED_PULL = 50.0, 5000.0


# What adds to a hit's log weight. A display name spells a given name out, before the surname,
# while a handle hides it among other letters.
_TERMS = {
    # field: any hit, opens the first word, opens a word, closes one, in the first word, in one word
    "name": (-16.9, 1.5, 2.0, 4.0, 4.5, 1.4),
    "handle": (-11.4, 1.7, 2.0, 2.1, 0.0, 1.4),
}
FIELDS = tuple(_TERMS)


@dataclass(frozen=True)
class GivenNames:
    """For each account: the `lean` from male (-1) to female (1), and the weight behind it."""

    lean: Tensor
    evidence: Tensor
    leading: Tensor  # the part of the evidence that is the whole first word


def find_given_names(spelling: Spelling) -> GivenNames:
    """For a spelling of `FIELDS`."""
    g, rows = spelling.text.codes.graph, spelling.text.rows
    entry, end = _hits(spelling)
    lengths, strength, lean = (g.constant(column).astype(kind) for column, kind in _table()[1])
    length = lengths.take(entry)
    start = end - length + 1
    opens, closes = spelling.starts.take(start), spelling.ends.take(end)
    first = spelling.in_first_word.take(start)
    word = spelling.starts.cumsum()
    one_word = word.take(start).equals(word.take(end))
    terms = g.stack([length > 0, opens & first, opens, closes, first, one_word])
    as_name, as_handle = (g.constant(factors, np.float32) @ terms for factors in _TERMS.values())
    names_end = rows.ends.take(rows.ends.apply("Shape") / 2 - 1)
    score = as_name.where(end < names_end, as_handle) + strength.take(entry)
    whole = opens & closes & one_word
    weight = score.apply("Exp") * (whole | (length > 2)).astype(np.float32)  # "Ed" as a word only

    opening = (spelling.ends & spelling.in_first_word).astype(np.float32)
    listed = rows.sum(spelling.listed_lean * opening)
    count = listed.apply("Abs")
    evidence = rows.sum(weight, at=end)
    leading = rows.sum(weight * (whole & first).astype(np.float32), at=end)
    pull = rows.sum(weight * lean.take(entry), at=end) + listed * _LISTED_PULL
    bonus = count * _LISTED_EVIDENCE
    return GivenNames(
        pull / (evidence + count * _LISTED_PULL + 1), evidence + bonus, leading + bonus
    )


def _hits(spelling: Spelling) -> tuple[Tensor, Tensor]:
    """For each run of letters that is a name: its entry in the table, and where it ends."""
    text = spelling.text
    alphabet = text.codes.graph.constant([*range(27), 0], np.int64)
    places = text.values.apply("Clip", ord("a") - 1, ord("z") + 1) - (ord("a") - 1)
    digits = alphabet.take(places) * spelling.is_not(Role.NO_NAME).astype(np.int64)
    steps = np.arange(_LONGEST)[:, None]
    ends = (text.rows.last.positions() + steps).reshape(-1)
    # Down each column, the keys of the runs of 1, 2, 3... letters that start at one place.
    letters = digits.pad(0, _LONGEST).take(ends).reshape(_LONGEST, -1)
    keys = (letters * 27**steps + 27**_LONGEST).cumsum()
    entries = keys.reshape(-1).lookup(_table()[0])
    hits = entries.nonzero()
    return entries.take(hits), ends.take(hits)


@cache
def _table() -> tuple[dict[int, int], list[tuple[np.ndarray, type]]]:
    """Each name's entry by its key; and by entry its length, its own log weight and its lean.

    Entry 0 is no name. Each column is kept small, and comes with the type to compute in.
    """
    lines = gzip.decompress(files(__package__).joinpath("names.tsv.gz").read_bytes()).splitlines()
    names, count_cells, share_cells = zip(*(line.split() for line in lines), strict=True)
    counts, female = np.array(count_cells, dtype=float), np.array(share_cells, dtype=float)
    lengths = np.array(list(map(len, names)))
    strengths = _PER_LOG_COUNT * np.log(counts) + _PER_LOG_LENGTH * np.log(lengths)
    leans = 2 * np.clip((female * counts + 1) / (counts + 2), 0.01, 0.99) - 1
    keys = (
        sum((letter - ord("a") + 1) * 27**step + 27**_LONGEST for step, letter in enumerate(name))
        for name in names
    )
    return {key: entry for entry, key in enumerate(keys, start=1)}, [
        (np.r_[0, lengths].astype(np.uint8), np.int64),
        (np.r_[0, strengths].astype(np.float16), np.float32),
        (np.r_[0, leans].astype(np.float16), np.float32),
    ]
