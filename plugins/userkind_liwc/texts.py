"""Cuts many texts into words, sentences and punctuation at once."""

import re
from collections.abc import Iterable
from functools import cache
from unicodedata import category, normalize

import numpy as np

MARKS = {
    "period": ".",
    "comma": ",",
    "colon": ":",
    "semic": ";",
    "qmark": "?",
    "exclam": "!",
    "dash": "-–—",
    "quote": '"“”',
    "apostro": "'",
    "parenth": "()",
    "otherp": "#$%&*+/<=>@[\\]^_`{|}~",
}
_LINK = re.compile(r"https?://\S+")

# Each character's place among the marks, plus one; and above that, what it does to words.
_MARK, _LETTER, _JOINS, _STOPS = 15, 16, 32, 64
_KINDS = np.zeros(0x2020, np.uint8)
_KINDS[:128][np.char.isalnum(np.arange(128, dtype=np.uint32).view("U1"))] = _LETTER
for _characters, _kind in [
    *((marks, place) for place, marks in enumerate(MARKS.values(), start=1)),
    *(("_", _LETTER), ("'-", _JOINS), (".!?", _STOPS)),
]:
    _KINDS[list(map(ord, _characters))] |= _kind


class Texts:
    """All the texts' words in lower case, `spaced` apart; and counts, with a row for each text.

    A word is letters, digits and underscores, and may have an apostrophe or hyphen between two.
    """

    def __init__(self, written: Iterable[str], odd: re.Pattern[str] | None = None) -> None:
        """What `odd` matches is a word too."""
        texts = [_without_links(normalize("NFKC", t)).lower().replace("’", "'") for t in written]
        if odd:
            texts = [odd.sub(r" \g<0> ", text) for text in texts]
        joined = f" {' '.join(texts)} "
        codes = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), "<u4")
        bounds = np.cumsum([0, *(len(text) + 1 for text in texts)])
        kinds = _KINDS.take(codes, mode="clip")
        wide = np.flatnonzero(codes > 127)
        distinct, which = np.unique(codes[wide], return_inverse=True)
        kinds[wide[np.array(list(map(_is_letter, distinct.tolist())), bool)[which]]] = _LETTER
        for found in odd.finditer(joined) if odd else ():
            kinds[found.start() : found.end()] = _LETTER

        inside = kinds & _LETTER > 0
        inside[1:-1] |= inside[:-2] & inside[2:] & (kinds[1:-1] & _JOINS > 0)
        spaced = np.where(inside, codes, ord(" ")).astype("<u4", copy=False)
        self.spaced, self._bounds = spaced.tobytes().decode("utf-32-le"), bounds
        starts, ends = np.flatnonzero(inside[1:] != inside[:-1]).reshape(-1, 2).T
        firsts = starts.searchsorted(bounds)
        self.lengths = np.diff(firsts)

        def in_each(words: np.ndarray) -> np.ndarray:
            return np.diff(np.flatnonzero(words).searchsorted(firsts))

        self.long_words = in_each(ends - starts > 6)
        places = np.flatnonzero(kinds & _MARK > 0)
        opens_sentence = np.zeros(len(starts) + 1, bool)
        opens_sentence[firsts] = True
        opens_sentence[starts.searchsorted(places[kinds[places] & _STOPS > 0])] = True
        self.sentences = in_each(opens_sentence)
        owners = np.repeat(np.arange(len(texts)), np.diff(places.searchsorted(bounds)))
        cells = owners * len(MARKS) + (kinds[places] & _MARK) - 1
        self.marks = np.bincount(cells, minlength=len(texts) * len(MARKS)).reshape(-1, len(MARKS))

    def words(self, text: int) -> list[str]:
        return self.spaced[self._bounds[text] : self._bounds[text + 1]].split()


def odd_words(listed: Iterable[str]) -> re.Pattern[str] | None:
    """What finds those of a dictionary's words that would be cut up, such as :) and b/c."""
    words = sorted({*listed}, key=lambda word: (-len(word), word))
    stems = [word.removesuffix("*") for word in words]
    kept = set(Texts(stems).spaced.split())
    patterns = [
        r"(?<!\w)" * stem[0].isalnum()
        + re.escape(stem)
        + (r"\w*" if word != stem else r"(?!\w)" * stem[-1].isalnum())
        for word, stem in zip(words, stems, strict=True)
        if stem and stem.rstrip("'-" * (word != stem)) not in kept
    ]
    return re.compile("|".join(patterns)) if patterns else None


@cache
def _is_letter(code: int) -> bool:
    """With the vowel signs of many scripts, but not the selectors that follow an emoji."""
    return chr(code).isalnum() or (category(chr(code)) in ("Mn", "Mc") and code >> 4 != 0xFE0)


def _without_links(text: str) -> str:
    return _LINK.sub("", text) if "://" in text else text
