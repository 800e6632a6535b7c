"""A name in plain letters, cut into words that each have a role."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from userkind.plugin import Kind, Segments, Tensor, Text
from userkind_name.scripts import spell
from userkind_name.vocabulary import Role, roles

_CODE_POINTS = 0x1F200  # just past the squared and circled letters
_LONGEST = 4  # Latin letters for one character, as in "shch"


class Spelling:
    """`text` is the plain spelling; the other tensors have an item for each of its characters."""

    def __init__(self, original: Text) -> None:
        self.text = text = _join_spaced_letters(_respelled(original))
        letter, upper = text.is_letter, text.is_a(Kind.UPPER)
        lower, other = text.is_a(Kind.LOWER), ~letter
        # Words part at anything but a letter, and at the humps of "sarahJones" and "DJSarah".
        opens = other | other.shift(1, fill=True) | (upper & (lower.shift(1) | lower.shift(-1)))
        words = Segments(opens.shift(-1, fill=True))
        self.starts, self.ends = letter & opens, letter & words.last
        self._roles = words.spread(text.keys(words).lookup(roles()))
        counted = self.ends & ~opens & self.is_not(Role.TITLE | Role.FILLER | Role.SUFFIX)
        counts = text.rows.count(counted)
        self.word_count = counts.take(text.rows.ends)
        self.in_first_word = counts.equals(counted.astype(np.int32))

    def is_a(self, role: Role) -> Tensor:
        """The characters of the words that have this role."""
        return self._by_role([bool(roles & role) for roles in range(Role.ANY + 1)], bool)

    def is_not(self, role: Role) -> Tensor:
        return self._by_role([not roles & role for roles in range(Role.ANY + 1)], bool)

    @property
    def listed_lean(self) -> Tensor:
        """1 for the characters of a woman's title or listed name, and -1 for those of a man's."""
        leans = [bool(r & Role.FEMALE) - bool(r & Role.MALE) for r in range(Role.ANY + 1)]
        return self._by_role(leans, np.float32)

    def _by_role(self, values: ArrayLike, dtype: DTypeLike) -> Tensor:
        return self._roles.graph.constant(values, dtype).take(self._roles)


def _respelled(text: Text) -> Text:
    table = text.codes.graph.constant(_spellings()).astype(np.int32)
    codes = table.apply("Gather", text.codes.apply("Min", _CODE_POINTS)).reshape(-1)
    return Text(codes.keep(codes > -1), text.fields)


def _join_spaced_letters(text: Text) -> Text:
    """Read "S a r a h" and "S.A.R.A.H" as one word."""
    letter = text.is_letter
    single = letter & ~(letter.shift(1) | letter.shift(-1))
    return text.without(single.shift(1) & single.shift(-1))


@cache
def _spellings() -> np.ndarray:
    """The code points that spell each code point, padded with -1."""
    rows = (
        spell(chr(code))[:_LONGEST].ljust(_LONGEST, "\uffff") for code in range(_CODE_POINTS + 1)
    )
    return np.frombuffer("".join(rows).encode("utf-16-le"), "<i2").reshape(-1, _LONGEST)
