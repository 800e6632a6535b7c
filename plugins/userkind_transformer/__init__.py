"""What a text means and how it is written, from a pretrained transformer."""

from __future__ import annotations

import re
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal
from unicodedata import normalize

import numpy as np
from pydantic import Field

from userkind.plugin import (
    Backbone,
    BackboneOptions,
    Context,
    Extractor,
    State,
    Unusable,
    hookimpl,
    one_field,
    texts_of,
)

if TYPE_CHECKING:
    from tokenizers import Tokenizer
    from torch import nn

_LINK = re.compile(r"https?://\S+")
_BETWEEN_WORDS = re.compile(r"(?<=[a-z])(?=[A-Z])|[_.]")
_CHARACTERS_A_TOKEN = 30  # at most: whatever lies further on would be cut anyway


class Transformer(Backbone):
    """A text field as one vector, from any encoder that the transformers library opens."""

    name = "transformer"
    files = ("config.json", "tokenizer.json")
    ragged = True

    class Options(BackboneOptions):
        model: str = "sentence-transformers/all-MiniLM-L6-v2"
        field: str = "description"
        max_tokens: int = Field(default=64, ge=8, le=512)
        pooling: Literal["layers", "mean", "first"] = "layers"
        """The mean of every layer's tokens, that of the last layer's, or its first token.

        The lower layers keep the style, which tells much about an account and little about meaning.
        """

    def __init__(self, options: Any, context: Context) -> None:
        super().__init__(options, context)
        self.max_posts = options.max_tokens
        self.Input = one_field(options.field)

    def configure(self, folder: Path) -> State:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.no_padding()
        tokenizer.enable_truncation(self.options.max_tokens)
        return {"tokenizer": tokenizer.to_str()}

    def network(self, folder: Path) -> nn.Module:
        from userkind_transformer.network import Pooled

        return Pooled(folder, self.options.pooling)

    def source(self, row: Any) -> bytes:
        text = " ".join(texts_of(row, self.options.field))
        text = text[: _CHARACTERS_A_TOKEN * self.options.max_tokens]
        if self.options.field == "handle":  # "@MaryJane_Bakes@a.server" is "Mary Jane Bakes"
            text = _BETWEEN_WORDS.sub(
                " ", text.lstrip("@").partition("@")[0].removesuffix(".bsky.social")
            )
        if not (words := _LINK.sub("http", normalize("NFKC", text)).split()):
            raise Unusable("is blank")
        return " ".join(words).encode(errors="replace")

    def prepare(self, source: bytes) -> np.ndarray:
        if not (tokens := self._tokenizer.encode(source.decode()).ids):
            raise Unusable("is blank")
        return np.array(tokens, np.int64)

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_str(str(self.state["tokenizer"]))
        tokenizer.no_padding()  # again, since a changed state could ask for any length
        tokenizer.enable_truncation(self.options.max_tokens)
        return tokenizer


@hookimpl
def userkind_extractors() -> list[type[Extractor]]:
    return [Transformer]
