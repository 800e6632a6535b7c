"""Word categories from a dictionary in LIWC's format, and LIWC's other counts."""

import gzip
from collections.abc import Sequence
from functools import lru_cache
from importlib.resources import files
from typing import Any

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
    texts_of,
)
from userkind_liwc.dictionary import Dictionary
from userkind_liwc.texts import MARKS, Texts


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
        self.max_posts = 300
        self.Input = one_field(options.field)
        self.output = Dense(
            columns=("wc", "wps", *self.dictionary.categories, "dic", "sixltr", *MARKS, "allpunc")
        )

    def transform(self, rows: Sequence[Any]) -> Array:
        """The logs of the two word counts, and the rest as percentages of the words."""
        joined = ("\n".join(texts_of(row, self.options.field)) for row in rows)
        texts = Texts(joined, self.dictionary.odd_words)
        total, marks = texts.lengths, texts.marks
        found = self.dictionary.count(texts)
        counts = [total, total / np.maximum(texts.sentences, 1), found, texts.long_words, marks]
        values = np.column_stack([*counts, marks.sum(axis=1)]).astype(np.float32)
        values[:, 2:] *= (100 / np.maximum(total, 1)[:, None]).astype(np.float32)
        logged = values if self.options.logs else values[:, :2]
        np.log1p(logged, out=logged)
        return values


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
