"""Text inside the graph: folding case and accents, dropping links, words and n-grams."""

from __future__ import annotations

import unicodedata
from enum import IntEnum
from functools import cache, reduce
from operator import and_

import numpy as np

from userkind.plugin.graph import Graph, Tensor
from userkind.plugin.segments import Segments

_CODE_POINTS = 0x1FB00  # emoji end here; what lies beyond is read as one unknown symbol
_MULTIPLIERS = [pow(0x9E3779B1, 1 + place**2, 2**31) for place in range(32)]
_NGRAM_STEP = 0x2C9277B5


class Kind(IntEnum):
    """What a character is. From UPPER on, it is a letter."""

    END = 0
    IGNORED = 1
    SPACE = 2
    SYMBOL = 3
    DIGIT = 4
    UPPER = 5
    LOWER = 6


class Tokens:
    """Each account's characters or words as int32 `values`. Every row ends with an extra 0."""

    def __init__(self, values: Tensor, last: Tensor) -> None:
        self.values = values
        self.rows = Segments(last)

    @property
    def present(self) -> Tensor:
        """Which accounts have any."""
        return self.rows.lengths > 1

    def ngrams(self, size: int) -> Tensor:
        """A hash of the `size` tokens that end at each place, reaching into no other row."""
        inside = (~self.rows.last).astype(np.int32) * _NGRAM_STEP
        hashes = self.values
        for _ in range(size - 1):
            hashes = (hashes * inside).shift(1) + self.values
        return hashes


class Text(Tokens):
    """A text field of every account. Its `values` are lower case and have no accents."""

    def __init__(self, codes: Tensor) -> None:
        folded, kinds = _tables()
        self.codes = codes
        self._places = codes.apply("Min", _CODE_POINTS)
        self.kinds = codes.graph.constant(kinds).astype(np.int32).take(self._places)
        super().__init__(codes.graph.constant(folded).take(self._places), codes.equals(0))

    @classmethod
    def of(cls, graph: Graph, field: str) -> Text:
        """A field, without what says nothing of the account: links' addresses, handles' servers."""
        text = cls(graph.code_points(field))
        if field == "handle":
            at = text.matches("@")
            server = (at & text.is_visible.shift(1)) | text.matches(".bsky.")
            return text.without(at | (text.rows.running(server) > 0) | ~text.is_visible)
        chunks = Segments(text.is_a(Kind.SPACE) | text.rows.last)
        address = (chunks.running(text.matches("://")) > 0) & ~chunks.last
        text = text.without(address | text.is_a(Kind.IGNORED))
        # Of a run of spaces one stays, and none at either end.
        text = text.without(~text.is_visible & ~text.is_visible.shift(1))
        return text.without(~text.is_visible & text.rows.last.shift(-1))

    def is_a(self, kind: Kind) -> Tensor:
        return self.kinds.equals(kind)

    @property
    def is_letter(self) -> Tensor:
        return self.kinds > Kind.DIGIT

    @property
    def is_visible(self) -> Tensor:
        return self.kinds > Kind.SPACE

    def matches(self, literal: str) -> Tensor:
        """Where this lower-case text starts."""
        ahead = [self.values.shift(-step) if step else self.values for step in range(len(literal))]
        return reduce(and_, (v.equals(ord(c)) for v, c in zip(ahead, literal, strict=True)))

    def without(self, unwanted: Tensor) -> Text:
        """The text with these characters taken out. The ends of rows stay."""
        return Text(self.codes.keep(~unwanted | self.rows.last))

    def keys(self, pieces: Segments) -> Tensor:
        """The `word_key` of each piece of the text."""
        places = pieces.running(self.kinds > -1) & (len(_MULTIPLIERS) - 1)
        multipliers = self.codes.graph.constant(_MULTIPLIERS, np.int32)
        return pieces.sum(self.values * multipliers.take(places))

    @property
    def words(self) -> Tokens:
        """The `word_key` of each run of letters, run of digits, punctuation mark and emoji."""
        group = self.kinds.apply("Min", Kind.UPPER)
        pieces = Segments((group < Kind.DIGIT) | ~group.equals(group.shift(-1)))
        kinds = self.kinds.take(pieces.ends)
        wanted = ~kinds.equals(Kind.SPACE)
        return Tokens(self.keys(pieces).keep(wanted), kinds.keep(wanted).equals(Kind.END))


def word_key(word: str) -> int:
    """The number by which a graph knows this word, for use in `Tensor.lookup`."""
    codes = _tables()[0][[min(ord(char), _CODE_POINTS) for char in word]].tolist()
    total = sum(code * _MULTIPLIERS[at % len(_MULTIPLIERS)] for at, code in enumerate(codes, 1))
    return int((total + 2**31) % 2**32 - 2**31)


@cache
def _tables() -> tuple[np.ndarray, np.ndarray]:
    """The folded form and the kind of each code point."""
    rows = [(0, Kind.END), *(_fold(chr(code)) for code in range(1, _CODE_POINTS + 1))]
    table = np.array(rows, dtype=np.int32)
    return table[:, 0], table[:, 1].astype(np.uint8)


_LOOK_ALIKES = str.maketrans("‘’`´“”–—⁄∕øłđı", "''''\"\"--//oldi")


def _fold(char: str) -> tuple[int, Kind]:
    category = unicodedata.category(char)
    if char.isspace() or category == "Cc":
        return ord(" "), Kind.SPACE
    if category == "Cf" or "\u0300" <= char <= "\u036f" or "\ufe00" <= char <= "\ufe0f":
        return ord(char), Kind.IGNORED
    base, *marks = unicodedata.normalize("NFD", char.lower())
    accented = all("\u0300" <= mark <= "\u036f" for mark in marks)
    code = ord((base if accented else char).translate(_LOOK_ALIKES))
    if category[0] in "LM":
        return code, Kind.UPPER if char.isupper() else Kind.LOWER
    return code, Kind.DIGIT if category == "Nd" else Kind.SYMBOL
