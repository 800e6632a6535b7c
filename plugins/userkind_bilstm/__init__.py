"""A text field, or a whole timeline, read by a recurrent network."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import BaseModel, Field, create_model

from userkind.plugin import (
    Context,
    Digests,
    Extractor,
    Post,
    Sequences,
    Settings,
    State,
    Tensor,
    Trainable,
    UserkindError,
    hookimpl,
    needing,
    one_field,
    texts_of,
    tokens,
)

if TYPE_CHECKING:
    from torch import nn

_SCANNED = 8  # tokens for each that may be kept, so that a timeline of unknown words ends too


class _Words(Settings):
    """The options that decide the vocabulary."""

    lemmas: str | Literal[False] = "en"
    stop_words: bool = True
    vocabulary: int = Field(default=60_000, ge=10, le=1_000_000)
    dimensions: int = Field(default=100, ge=2, le=1024)


class _Texts(BaseModel, coerce_numbers_to_str=True, defer_build=True):
    posts: list[Post] = []
    description: str = ""
    location: str = ""


class Bilstm(Trainable):
    """Word and emoji vectors, a BiLSTM and context attention, for any text field or `posts`."""

    name = "bilstm"
    fit_on = "corpus"
    training_assets = ("vectors", "emoji")
    training_state = ("vectors",)
    holds = "Hashes of the words and mentions that it knows"

    class Options(_Words):
        field: str = "description"
        needs_vectors: bool = False
        units: int = Field(default=150, ge=1, le=1024)
        attention: int = Field(default=300, ge=0, le=2048)
        """With 0, it is a plain LSTM."""

        dropout: float = Field(default=0, ge=0, le=0.9)
        max_posts: int = Field(default=300, ge=1, le=10_000)
        max_tokens: int | None = Field(default=None, ge=1, le=65_536)
        piece: int = Field(default=64, ge=2, le=4096)

    def __init__(self, options: Any, context: Context) -> None:
        super().__init__(options, context)
        self.Input = one_field(options.field)
        own: dict[str, Any] = {options.field: (str, "")}
        self.Corpus = create_model(
            "Corpus", __base__=_Texts, **({} if options.field in _Texts.model_fields else own)
        )
        self.max_posts = options.max_posts
        self._longest = options.max_tokens or (2048 if options.field == "posts" else 128)

    @property
    def output(self) -> Sequences:  # type: ignore[override]
        width = 1 + int(np.asarray(self.state["words"])[:, 1].max(initial=0)) if self.state else 0
        return Sequences(width, self._longest, self.options.piece)

    def fit(self, rows: Sequence[Any]) -> State:
        if self.options.needs_vectors and "vectors" not in self.context.paths:
            raise UserkindError(
                "This recipe needs pretrained word vectors. Give a word2vec, GloVe or fastText "
                "file as --asset vectors=PATH, or use the recipe yun, which learns its own."
            )
        with needing("neural", "The extractor bilstm"):
            from userkind_bilstm.vocabulary import vocabulary

        fields = sorted(type(rows[0]).model_fields, key="posts".__eq__) if rows else []
        accounts = [[text for field in fields for text in texts_of(row, field)] for row in rows]
        # The instances for a recipe's several fields would all learn the same.
        settings = self.options.model_dump(include={*_Words.model_fields}), self.context.paths
        key = hashlib.sha256(repr((accounts, settings)).encode(errors="replace")).digest()
        if key not in (shared := self.context.shared):
            shared[key] = vocabulary(accounts, self.options, self.context.paths, self.context.seed)
        state: State = shared[key]
        return state

    def words(self, row: Any) -> list[str]:
        return list(self._known(row))

    def transform(self, rows: Sequence[Any]) -> list[list[Any]]:
        return [list(map(self._words.get, self._known(row))) for row in rows]

    def network(self) -> nn.Module:
        from userkind_bilstm.network import Recurrent

        return Recurrent(np.asarray(self.state["vectors"]), self.options)

    def network_graph(self, network: Any, *inputs: Tensor) -> Any:
        return network.graph(*inputs)

    def _known(self, row: Any) -> Iterator[str]:
        """Its newest tokens that have a vector. With none, the row counts as missing."""
        every = (token for text in texts_of(row, self.options.field) for token in tokens(text))
        scanned = islice(every, _SCANNED * self._longest)
        return islice(filter(self._words.get, scanned), self._longest)

    @cached_property
    def _words(self) -> Digests:
        return Digests(self.state["words"])


@hookimpl
def userkind_extractors() -> list[type[Extractor]]:
    return [Bilstm]
