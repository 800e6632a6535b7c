"""Finds given names among a text's letters, and weighs how female or male they are.

Every run of 2 to 12 letters is looked up in a table of name frequencies. Each hit gets a weight
from how common and long the name is and how well it sits between word boundaries, and the result
is the weighted mean of the hits, with "no name here" as one more candidate of weight 1. So
"sarahjones92" gives Sarah, and "marathon" does not give Mara.
"""

import gzip
from dataclasses import dataclass
from functools import cache, reduce
from importlib.resources import files

import numpy as np

from userkind.plugin import Tensor
from userkind_name.spelling import Spelling
from userkind_name.vocabulary import Role

_LENGTHS = range(2, 13)
_PER_LOG_COUNT = 0.35
_PER_LOG_LENGTH = 2.45
_ACROSS_WORDS = -1.4
_TITLE_WEIGHT = 200.0  # "Mrs John Smith" is a woman


@dataclass(frozen=True)
class Weights:
    """Terms of a hit's log weight, for where it starts and ends."""

    base: float
    first: float
    start: float
    end: float
    later_word: float


@dataclass(frozen=True)
class GivenNames:
    """For each account: the `lean` from male (-1) to female (1), and the weight behind it."""

    lean: Tensor
    evidence: Tensor
    leading: Tensor  # the part of the evidence that is the whole first word


def find_given_names(spelling: Spelling, weights: Weights) -> GivenNames:
    text = spelling.text
    g, rows = text.codes.graph, text.rows
    table, strengths, leans = _table()

    # Each run of letters as a number in base 27, at the place where it ends. 0 is no letter.
    usable = text.is_letter & ~spelling.is_a(Role.NO_NAME)
    digits = (text.values - (ord("a") - 1)).where(usable, 0).astype(np.int64)
    runs = [digits]
    for _ in _LENGTHS:
        runs.append(runs[-1].shift(1) * 27 + digits)
    lengths = np.array(_LENGTHS)[:, None]
    entries = (
        (g.concat(runs[1:]).reshape(len(lengths), -1) * 16 + lengths).lookup(table).reshape(-1)
    )

    # From here on there is an item for each hit only.
    hits = (entries > 0).reshape(len(lengths), -1).transpose().apply("NonZero", dtype=np.int64)
    end, size = (hits.apply("Gather", index) for index in (0, 1))
    start = end - size - (_LENGTHS[0] - 1)
    entry = entries.take(size * digits.apply("Size") + end)
    opens, closes = spelling.starts.take(start), spelling.ends.take(end)
    first = spelling.in_first_word.take(start)
    word = spelling.starts.astype(np.int32).cumsum()
    one_word = word.take(start).equals(word.take(end))
    terms = g.columns([opens & first, opens, closes, ~first, ~one_word])
    factors = [weights.first, weights.start, weights.end, weights.later_word, _ACROSS_WORDS]
    score = terms @ factors + g.constant(strengths).astype(np.float32).take(entry) + weights.base
    whole = opens & closes & one_word
    weight = score.apply("Exp").where(whole | (size > 0), 0)  # "Ed" counts as a word only

    def total(values: Tensor) -> Tensor:
        zeros = digits.astype(np.float32) * 0
        return rows.sum(zeros.apply("ScatterElements", end, values, reduction="add"))

    titled = spelling.ends & spelling.in_first_word
    women, men = (
        rows.sum(titled & spelling.is_a(role)).astype(np.float32) * _TITLE_WEIGHT
        for role in (Role.FEMALE, Role.MALE)
    )
    evidence = total(weight)
    pull = total(weight * g.constant(leans).astype(np.float32).take(entry)) + (women - men) * 0.98
    leading = total(weight.where(whole & first, 0))
    return GivenNames(pull / (evidence + women + men + 1), evidence, leading)


@cache
def _table() -> tuple[dict[int, int], np.ndarray, np.ndarray]:
    """Each name's entry, and by entry its own log weight and its lean. Entry 0 is no name."""
    lines = gzip.decompress(files(__package__).joinpath("names.tsv.gz").read_bytes()).splitlines()
    names, count_cells, share_cells = zip(*(line.split() for line in lines), strict=True)
    counts, female = np.array(count_cells, dtype=float), np.array(share_cells, dtype=float)
    strengths = _PER_LOG_COUNT * np.log(counts) + _PER_LOG_LENGTH * np.log(list(map(len, names)))
    leans = 2 * np.clip((female * counts + 1) / (counts + 2), 0.01, 0.99) - 1
    keys = (
        reduce(lambda key, letter: key * 27 + letter - ord("a") + 1, name, 0) * 16 + len(name)
        for name in names
    )
    entries = {key: entry for entry, key in enumerate(keys, start=1)}
    return entries, np.r_[0, strengths].astype(np.float16), np.r_[0, leans].astype(np.float16)
