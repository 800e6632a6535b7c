"""Text inside the graph: folding case and accents, dropping links, words and n-grams."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from enum import IntEnum
from functools import cache, reduce
from operator import and_

import numpy as np

from userkind.plugin.graph import Graph, Tensor
from userkind.plugin.segments import Segments

_CODE_POINTS = 0x1FB00  # emoji end here; what lies beyond is read as one unknown symbol
_MULTIPLIERS = [pow(0x9E3779B1, 1 + place**2, 2**31) for place in range(32)]
_NGRAM_STEP, _SIZE_STEP = 0x2C9277B5, 7_919


class Kind(IntEnum):
    """What a character is. From UPPER on, it is a letter."""

    END = 0
    SPACE = 1
    IGNORED = 2
    SYMBOL = 3
    DIGIT = 4
    UPPER = 5
    LOWER = 6


class Tokens:
    """Characters or words as int32 `values`, in a row for each account that ends with an extra 0.

    With several `fields`, all the rows of the first come before those of the second.
    """

    def __init__(
        self, values: Tensor, last: Tensor, fields: tuple[str, ...], whole: Tokens | None = None
    ) -> None:
        self.values = values
        self.rows = Segments(last)
        self.fields = fields
        self._whole = whole

    def ngrams(self, size: int, bits: int) -> Tensor:
        """A hash below 2**bits of the `size` tokens that end at each place, within its own row."""
        if self._whole:
            return self._whole._cut(self._whole.ngrams(size, bits), self.fields)
        inside = (~self.rows.last).astype(np.int32) * _NGRAM_STEP
        hashes = self.values
        for _ in range(size - 1):
            hashes = (hashes * inside).shift(1) + self.values
        # With its size mixed in, an n-gram cut short by the start of a row marks that start.
        return (hashes + size * _SIZE_STEP) & ((1 << bits) - 1)

    def matrix(self, columns: Sequence[Tensor], present: Tensor | None = None) -> Tensor:
        """Values for each row as a `Dense` output, with NaN for a field that is empty or absent.

        The first column comes first, once for each field; then the second; and so on.
        """
        present = self.rows.lengths > 1 if present is None else present
        stacked = self.values.graph.stack(columns).where(present, np.nan)
        return stacked.reshape(len(columns) * len(self.fields), -1).transpose()

    def _cut(self, items: Tensor, fields: tuple[str, ...]) -> Tensor:
        """The part of a vector that belongs to some of the fields."""
        ends = self.rows.ends.reshape(len(self.fields), -1).select([-1]) + 1
        bounds = [ends.graph.constant([0], np.int64)]
        bounds += [ends.apply("Gather", place) for place in range(len(self.fields))]
        spans: list[tuple[int, int]] = []
        for place in map(self.fields.index, fields):
            adjoins = spans and spans[-1][1] == place
            spans.append((spans.pop()[0] if adjoins else place, place + 1))
        return items.graph.concat([items.apply("Slice", bounds[a], bounds[b]) for a, b in spans])


class Text(Tokens):
    """Text fields of every account. `codes` are as written; `values` lose case and accents."""

    def __init__(self, codes: Tensor, fields: tuple[str, ...], whole: Text | None = None) -> None:
        folded, kinds = (codes.graph.constant(table).astype(np.int32) for table in _tables())
        super().__init__(folded.take(codes), codes.equals(0), fields, whole)
        self.codes = codes
        self.kinds = kinds.take(codes)

    @classmethod
    def of(cls, graph: Graph, *fields: str) -> Text:
        """Fields without what says nothing of an account: links' addresses and handles' servers."""
        whole = _cleaned(graph, graph.texts if {*fields} <= {*graph.texts} else fields)
        return (
            whole if whole.fields == fields else cls(whole._cut(whole.codes, fields), fields, whole)
        )

    def is_a(self, kind: Kind) -> Tensor:
        return self.kinds.equals(kind)

    @property
    def is_letter(self) -> Tensor:
        return self.kinds > Kind.DIGIT

    def matches(self, literal: str) -> Tensor:
        """Where this lower-case text starts."""
        found = (self.values.equals(ord(char)).shift(-step) for step, char in enumerate(literal))
        return reduce(and_, found)

    def without(self, unwanted: Tensor) -> Text:
        """The text with these characters taken out. The ends of rows stay."""
        return Text(self.codes.keep(~unwanted | self.rows.last), self.fields)

    def keys(self, pieces: Segments) -> Tensor:
        """The `word_key` of each piece of the text."""
        places = pieces.places & (len(_MULTIPLIERS) - 1)
        multipliers = self.codes.graph.constant(_MULTIPLIERS, np.int32)
        return pieces.sum(self.values * multipliers.take(places))

    @property
    def words(self) -> Tokens:
        """The `word_key` of each run of letters, run of digits, punctuation mark and emoji."""
        if isinstance(self._whole, Text):
            every = self._whole.words
            values, last = (every._cut(v, self.fields) for v in (every.values, every.rows.last))
            return Tokens(values, last, self.fields, every)
        group = self.kinds.apply("Min", Kind.UPPER)
        pieces = Segments((group < Kind.DIGIT) | ~group.equals(group.shift(-1)))
        kinds = self.kinds.take(pieces.ends)
        wanted = (kinds - Kind.SPACE).nonzero()
        last = kinds.take(wanted).equals(Kind.END)
        return Tokens(self.keys(pieces).take(wanted), last, self.fields)


def _cleaned(g: Graph, fields: tuple[str, ...]) -> Text:
    parts = [g.code_points(field) for field in fields]
    if "handle" in fields:
        handle = g.code_points("handle")
        sign = handle.equals(ord("@")) & (handle.shift(1) < ord("!"))
        parts[fields.index("handle")] = handle.keep(~sign)
    text = Text(g.concat(parts).apply("Min", _CODE_POINTS), fields)
    blank = text.kinds < Kind.IGNORED
    server = text.matches("@") & (text.kinds > Kind.SYMBOL).shift(1)
    address = Segments(blank).count(text.matches("://") | text.matches(".bsk") | server) > 0
    # Of a run of spaces one stays, and none at either end.
    spare = blank & blank.shift(1, fill=True)
    text = text.without((address & ~blank) | spare | text.is_a(Kind.IGNORED))
    return text.without(text.is_a(Kind.SPACE) & text.rows.last.shift(-1))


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


_STYLED = re.compile("(?:LATIN LETTER SMALL CAPITAL|NEGATIVE [A-Z]+ LATIN CAPITAL LETTER) ([A-Z])")
_LOOK_ALIKES = str.maketrans("‘’`´“”–—⁄∕øłđı", "''''\"\"--//oldi")


def _fold(char: str) -> tuple[int, Kind]:
    category = unicodedata.category(char)
    if char.isspace() or category == "Cc":
        return ord(" "), Kind.SPACE
    if category == "Cf" or "\u0300" <= char <= "\u036f" or "\ufe00" <= char <= "\ufe0f":
        return ord(char), Kind.IGNORED
    # NFKC turns most styled letters into plain ones, but not these.
    if styled := _STYLED.fullmatch(unicodedata.name(char, "")):
        return ord(styled[1].lower()), Kind.LOWER
    base, *marks = list(unicodedata.normalize("NFD", char.lower()))
    accented = all("\u0300" <= mark <= "\u036f" for mark in marks)
    code = ord((base if accented else char).translate(_LOOK_ALIKES))
    if category[0] in "LM":
        return code, Kind.UPPER if char.isupper() else Kind.LOWER
    return code, Kind.DIGIT if category == "Nd" else Kind.SYMBOL
