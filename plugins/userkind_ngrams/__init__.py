"""Hashed character and word n-grams of any text field."""

from typing import Annotated

from pydantic import Field

from userkind.plugin import Bag, Extractor, Graph, Settings, Sparse, Text, hookimpl
from userkind_ngrams.terms import Terms

Size = Annotated[int, Field(ge=1, le=8)]


class Ngrams(Extractor):
    """Hashed character and word n-grams of one text field."""

    name = "ngrams"

    class Options(Settings):
        field: str = "description"
        chars: tuple[Size, ...] = (4,)
        words: tuple[Size, ...] = (1, 2)
        bits: int = Field(default=17, ge=8, le=22, description="There are 2**bits buckets.")

    @property
    def fields(self) -> tuple[str, ...]:
        return (self.options.field,)

    @property
    def output(self) -> Sparse:  # type: ignore[override]
        return Sparse(width=2**self.options.bits)

    def graph(self, g: Graph) -> list[Bag]:
        text = Text.of(g, self.options.field)
        # A bag for each, or the far more numerous character n-grams would drown the words.
        return [
            Bag(tokens.rows, [tokens.ngrams(size, self.options.bits) for size in sizes])
            for tokens, sizes in ((text, self.options.chars), (text.words, self.options.words))
            if sizes
        ]


@hookimpl
def userkind_extractors() -> list[type[Extractor]]:
    return [Ngrams, Terms]
