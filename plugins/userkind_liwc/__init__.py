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
    encoding_of,
    hookimpl,
    one_field,
    texts_of,
)
from userkind_liwc.dictionary import Dictionary
from userkind_liwc.texts import MARKS, Texts

MAX_BYTES = 4 << 20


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
        empath = files(__name__).joinpath("empath.dic.gz").read_bytes()
        return Dictionary(gzip.decompress(empath).decode())
    try:
        if not 0 < len(content) <= MAX_BYTES:
            raise UserkindError(f"it is over {MAX_BYTES >> 20} MiB." if content else "it is empty.")
        return Dictionary(content.decode(encoding_of(content) or "utf-8"))
    except UnicodeDecodeError:
        raise UserkindError("The asset liwc is not plain text. Save it again in UTF-8.") from None
    except UserkindError as error:
        raise UserkindError(f"The asset liwc cannot be used: {error}") from None


@hookimpl
def userkind_extractors() -> list[type[Extractor]]:
    return [Liwc]
