"""Word categories from a dictionary in LIWC's format, and LIWC's other counts."""

import gzip
import re
from collections.abc import Sequence
from functools import lru_cache
from importlib.resources import files
from itertools import chain
from typing import Any
from unicodedata import normalize

import numpy as np

from userkind.plugin import (
    Array,
    Context,
    Dense,
    Extractor,
    Settings,
    UserkindError,
    hookimpl,
    one_field,
)
from userkind_liwc.dictionary import Dictionary

_LINK = re.compile(r"https?://\S+")
_WORD = re.compile(r"\w++(?:['-]\w++)*+")
_SENTENCE = re.compile(r"\w[^.!?]*")
_MARKS = {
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
_MARK_OF = np.full(0x2020, len(_MARKS))
for _place, _marks in enumerate(_MARKS.values()):
    _MARK_OF[list(map(ord, _marks))] = _place


class Liwc(Extractor):
    """The share of a field's words in each category of the asset "liwc", or else of Empath."""

    name = "liwc"
    assets = ("liwc",)

    class Options(Settings):
        field: str = "description"
        logs: bool = False
        """Whether the percentages are on a log scale too."""

    def __init__(self, options: Any, context: Context) -> None:
        super().__init__(options, context)
        self.dictionary = _dictionary(context.assets.get("liwc"))
        self.Input = one_field(options.field)
        self.output = Dense(
            columns=("wc", "wps", *self.dictionary.categories, "dic", "sixltr", *_MARKS, "allpunc")
        )

    def transform(self, rows: Sequence[Any]) -> Array:
        """The logs of the two word counts, and the rest as percentages of the words."""
        written = (getattr(row, self.options.field) for row in rows)
        texts = [_LINK.sub("", normalize("NFKC", t)).lower().replace("’", "'") for t in written]
        words = list(map(_WORD.findall, texts))
        total = np.array(list(map(len, words)))
        sentences = np.array([len(_SENTENCE.findall(text)) or 1 for text in texts])
        sizes = np.fromiter(map(len, chain.from_iterable(words)), np.intp)
        long = np.bincount(np.repeat(np.arange(len(words)), total)[sizes > 6], minlength=len(words))
        marks = _count_marks(texts)
        counts = np.column_stack([self.dictionary.count(words), long, marks, marks.sum(axis=1)])
        shares = 100 * counts / np.maximum(total, 1)[:, None]
        shares = np.log1p(shares) if self.options.logs else shares
        return np.column_stack([np.log1p(total), np.log1p(total / sentences), shares]).astype(
            np.float32
        )


def _count_marks(texts: list[str]) -> np.ndarray:
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<u4")
    width = len(_MARKS) + 1
    owners = np.repeat(np.arange(len(texts)), list(map(len, texts)))
    cells = owners * width + _MARK_OF.take(codes, mode="clip")
    return np.bincount(cells, minlength=len(texts) * width).reshape(-1, width)[:, :-1]


@lru_cache(maxsize=4)
def _dictionary(content: bytes | None) -> Dictionary:
    if content is None:
        content = gzip.decompress(files(__name__).joinpath("empath.dic.gz").read_bytes())
    try:
        return Dictionary(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise UserkindError("The asset liwc is not text in UTF-8. Save it again as that.") from None
    except UserkindError as error:
        raise UserkindError(f"The asset liwc cannot be used: {error}") from None


@hookimpl
def userkind_extractors() -> list[type[Extractor]]:
    return [Liwc]
