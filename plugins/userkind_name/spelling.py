"""A name in plain Latin letters, cut into words that each have a role."""

import unicodedata
from functools import cache

import numpy as np

from userkind.plugin import Kind, Segments, Tensor, Text
from userkind_name.vocabulary import Role, roles

_CODE_POINTS = 0x1F200  # just past the squared and circled letters
_LONGEST = 4  # Latin letters for one character, as in "shch"


class Spelling:
    """`text` is the Latin spelling; the other tensors have an item for each of its characters."""

    def __init__(self, original: Text) -> None:
        self.text = text = _join_spaced_letters(_in_latin(original))
        letter, upper = text.is_letter, text.is_a(Kind.UPPER)
        lower = letter & ~upper
        # Words part at anything but a letter, and at the humps of "sarahJones" and "DJSarah".
        hump = upper & (lower.shift(1) | lower.shift(-1))
        self.starts = letter & (hump | ~letter.shift(1))
        words = Segments(~letter | ~letter.shift(-1) | hump.shift(-1))
        self.ends = letter & words.last
        self._roles = words.spread(text.keys(words).lookup(roles()).astype(np.int32))
        counted = self.ends & ~(self.starts | self.is_a(Role.TITLE | Role.FILLER | Role.SUFFIX))
        self.word_count = text.rows.sum(counted)
        self.in_first_word = text.rows.count(counted).equals(counted.astype(np.int32))

    def is_a(self, role: Role) -> Tensor:
        """The characters of the words that have this role."""
        return (self._roles & int(role)).astype(bool)


def _in_latin(text: Text) -> Text:
    table = text.codes.graph.constant(_latin_table()).astype(np.int32)
    codes = table.apply("Gather", text.codes.apply("Min", _CODE_POINTS)).reshape(-1)
    return Text(codes.keep(codes > -1), text.fields)


def _join_spaced_letters(text: Text) -> Text:
    """Read "S a r a h" and "S.A.R.A.H" as one word."""
    letter = text.is_letter
    single = letter & ~(letter.shift(1) | letter.shift(-1))
    return text.without(single.shift(1) & single.shift(-1))


@cache
def _latin_table() -> np.ndarray:
    """Each code point's Latin letters, padded with -1."""
    from anyascii import anyascii

    def spell(char: str) -> str:
        if char.isascii():
            return char
        if char in "‘’":
            return "'"
        name = unicodedata.name(char, "")
        # The Latin reading of Han characters depends on the language, and loses their gender.
        lettered = unicodedata.category(char)[0] in "LM" and not name.startswith("CJK")
        if lettered or "LATIN CAPITAL LETTER" in name:
            return "".join(filter(str.isalpha, anyascii(char)))[:_LONGEST]
        return " "

    rows = [spell(chr(code)).encode() for code in range(_CODE_POINTS + 1)]
    padded = b"".join(row.ljust(_LONGEST, b"\xff") for row in rows)
    return np.frombuffer(padded, np.int8).reshape(-1, _LONGEST)
