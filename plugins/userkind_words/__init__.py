"""What the words of a field mean, from a small table of word and emoji vectors."""

from functools import cache
from importlib.resources import files

import numpy as np

from userkind.plugin import Array, Bag, Extractor, Graph, Settings, Sparse, Text, hookimpl, word_key


class Words(Extractor):
    """The sum of a field's word vectors, which reaches words that no training row holds."""

    name = "words"

    class Options(Settings):
        field: str = "description"

    @property
    def fields(self) -> tuple[str, ...]:
        return (self.options.field,)

    @property
    def output(self) -> Sparse:  # type: ignore[override]
        vectors = _table()[1]
        return Sparse(width=len(vectors), vectors=vectors)

    def graph(self, g: Graph) -> list[Bag]:
        words = Text.of(g, self.options.field).words
        return [Bag(words.rows, [words.values.lookup(_table()[0])])]


@cache
def _table() -> tuple[dict[int, int], Array]:
    """Each word's row, and the vectors. Row 0 is zeros, for every other word."""
    with files(__name__).joinpath("vectors.npz").open("rb") as file, np.load(file) as saved:
        words = saved["words"].tobytes().decode().split("\n")
        vectors = np.pad(saved["vectors"], ((1, 0), (0, 0))).astype(np.float32)
    return {word_key(word): row for row, word in enumerate(words, start=1)}, vectors


@hookimpl
def userkind_extractors() -> list[type[Extractor]]:
    return [Words]
