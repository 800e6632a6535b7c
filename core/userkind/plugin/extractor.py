"""The extractor contract: what a modality reads, and the vector that it declares."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Literal, get_args, get_origin

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, create_model

from userkind.accounts import Post
from userkind.devices import Device
from userkind.plugin.graph import Graph, Tensor
from userkind.plugin.segments import Segments

Array = NDArray[np.float32]
SparseRows = Sequence[Mapping[int, float]]
SequenceRows = Sequence[Sequence[int]]
State = Mapping[str, NDArray[Any] | bytes | str | list[str]]


@dataclass(frozen=True)
class Dense:
    """A fixed set of numbers for each account, and what fills in for one that lacks the input."""

    columns: tuple[str, ...]
    fill: Literal["mean", "zeros"] = "mean"

    @property
    def width(self) -> int:
        return len(self.columns)


@cache
def numbered(width: int, fill: Literal["mean", "zeros"] = "mean") -> Dense:
    """A `Dense` output whose columns have no names."""
    return Dense(tuple(map(str, range(width))), fill)


@dataclass(frozen=True)
class Sparse:
    """A few weighted indices below `width` for each account.

    With `vectors` (a row for each index), an index stands for its vector, so that what is learned
    about one word carries over to similar words.
    """

    width: int
    vectors: Array | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class Sequences:
    """For each account, up to `longest` indices below `width` in order, for a `Trainable`.

    The host cuts them into pieces of `piece` indices, which keeps padding and memory small.
    """

    width: int
    longest: int
    piece: int = 64


@dataclass(frozen=True)
class Bag:
    """Sparse features inside a graph: each tensor of `indices` is cut into accounts by `rows`.

    Every row ends with an extra item, and a row with nothing else is missing. Without `weights`,
    an index counts once, divided by the square root of the number of indices in its row.
    """

    rows: Segments
    indices: Sequence[Tensor]
    weights: Tensor | None = None


@dataclass(frozen=True)
class Context:
    """What the host gives a plugin."""

    seed: int = 0
    assets: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    """Those of the extractor's `assets` that the user supplied."""

    device: Device = "cpu"

    paths: Mapping[str, Path] = field(default_factory=dict)
    """In training, those of the extractor's `training_assets` that the user supplied."""

    read_edges: Callable[[Path], list[tuple[str, str]]] | None = field(default=None, repr=False)
    """In training, gives the pairs of lower-case handles or ids in a table of any format."""

    shared: dict[Any, Any] = field(default_factory=dict, repr=False)
    """Common to a recipe's extractors, for work that several would otherwise repeat."""


class Settings(BaseModel):
    """A base for `Options` that refuses a misspelt setting."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


def one_field(name: str, kind: Any = str) -> type[BaseModel]:
    """An `Input` for a field that an option names."""
    fields: dict[str, Any] = {name: (list[Post] if name == "posts" else kind, ...)}
    return create_model("Input", __config__=ConfigDict(coerce_numbers_to_str=True), **fields)


def types_in(annotation: Any) -> Iterator[Any]:
    """A field's type and all that it is made of, such as the items of a list or a `Literal`."""
    seen, waiting = [], [annotation]
    while waiting:
        if (kind := waiting.pop()) not in seen:
            seen.append(kind)
            yield get_origin(kind) or kind
            waiting += get_args(kind)
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                waiting += [field.annotation for field in kind.model_fields.values()]


def texts_of(row: Any, name: str) -> list[str]:
    """A row's text field, or the texts of its `posts`."""
    return [post.text for post in row.posts] if name == "posts" else [getattr(row, name)]


class Extractor:
    """Turns one modality of an account into a vector. Define `transform` or `graph`."""

    name: ClassVar[str]
    output: Dense | Sparse | Sequences

    revision: ClassVar[int] = 1
    """Raise it when `transform` changes: a model never runs on other features than it learned."""

    fit_on: ClassVar[Literal["training", "corpus"]] = "training"
    """Whether `fit` sees the training accounts, or every account in the input."""

    assets: ClassVar[tuple[str, ...]] = ()
    """The names of the files that a user may supply to it, such as a licensed dictionary."""

    training_assets: ClassVar[tuple[str, ...]] = ()
    """The names of files of any size that only `fit` reads, such as word vectors."""

    holds: ClassVar[str] = ""
    """For the card: what its state keeps of the accounts."""

    max_posts: int = 1
    """How many of an account's newest posts `Input.posts` should hold."""

    Options: ClassVar[type[BaseModel]] = Settings
    """What a recipe may set."""

    Input: type[BaseModel] = Settings
    """The fields that it reads. An account that lacks a required one is filled in by the host."""

    Corpus: type[BaseModel] | None = None
    """The fields that `fit` reads, if they are not those of `Input`."""

    def __init__(self, options: Any, context: Context) -> None:
        self.options = options
        self.context = context
        self.state: State = {}

    @property
    def fields(self) -> tuple[str, ...]:
        """The names of the fields that it reads."""
        return tuple(self.Input.model_fields)

    def fit(self, rows: Sequence[Any]) -> State:
        """Learn from unlabelled rows of `Input`. The host keeps the result as `self.state`."""
        return {}

    def knows(self, row: Any) -> bool:
        """Whether it can make anything of a row. Any other counts as missing."""
        return True

    def transform(self, rows: Sequence[Any]) -> Array | SparseRows | SequenceRows:
        """In Python: a finite float32 matrix, or for each row an {index: weight} or a sequence."""
        raise NotImplementedError(f"{type(self).__name__} defines neither transform nor graph")

    def graph(self, g: Graph) -> Tensor | Sequence[Bag]:
        """In ONNX: a float32 matrix with NaN for what is missing, or for `Sparse` some bags."""
        raise NotImplementedError

    @classmethod
    def is_portable(cls) -> bool:
        """Whether its work lies wholly in the graph, so that a model runs without the plugin."""
        return cls.graph is not Extractor.graph
