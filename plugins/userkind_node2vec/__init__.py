"""An account's place in the graph of mentions and reposts."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field

from userkind.plugin import (
    Array,
    Context,
    Extractor,
    Settings,
    State,
    Trainable,
    UserkindError,
    hookimpl,
    needing,
    numbered,
)
from userkind_node2vec.places import Member, Nodes, Places, saved, unit

if TYPE_CHECKING:
    from torch import nn

log = logging.getLogger("userkind")


class Node2Vec(Trainable):
    """Node2Vec on who mentions or reposts whom, and on the asset "edges"."""

    name = "node2vec"
    fit_on = "corpus"
    training_assets = ("edges",)
    holds = "A vector for each account in the graph, under a hash of its handle and id"
    Input = Member

    class Options(Settings):
        method: Literal["walks", "fast"] = "walks"
        dimensions: int = Field(default=300, ge=2, le=1024)
        walks: int = Field(default=10, ge=1, le=1000)
        length: int = Field(default=80, ge=2, le=10_000)
        window: int = Field(default=10, ge=1, le=100)
        p: float = Field(default=1, ge=1e-6, le=1e6)
        q: float = Field(default=1, ge=1e-6, le=1e6)
        epochs: int = Field(default=1, ge=1, le=100)
        threads: int = Field(default=1, ge=1, le=256)
        """With more than one, gensim's result differs from run to run."""

        leaves: Literal["trained", "placed"] = "trained"
        place: Literal["new", "all", "none"] = "new"
        """Which accounts get the mean of their neighbours' vectors."""

        units: int = Field(default=150, ge=1, le=4096)
        dropout: float = Field(default=0, ge=0, le=0.9)

    def __init__(self, options: Any, context: Context) -> None:
        super().__init__(options, context)
        if options.method == "fast" and (options.p, options.q) != (1, 1):
            raise UserkindError('In node2vec, p and q need method = "walks".')
        self.output = numbered(options.dimensions, fill="zeros")

    def fit(self, rows: Sequence[Member]) -> State:
        with needing("neural", "The extractor node2vec"):
            from userkind_node2vec.embedding import embed
            from userkind_node2vec.graph import adjacency

            nodes = Nodes(rows)
            edges = self._listed_edges(nodes, rows)
            for node, row in zip(nodes.of_members, rows, strict=True):
                edges += [(node, nodes.named(name)) for name in row.mentioned]
            graph = adjacency(edges, nodes.count)
            vectors = embed(graph, self.options, self.context.seed)
        own = vectors[nodes.of_members]
        if self.options.place == "all" and rows:
            own = unit(graph[nodes.of_members] @ vectors)
        return saved(rows, nodes, vectors, own)

    def _listed_edges(self, nodes: Nodes, rows: Sequence[Member]) -> list[tuple[int, int]]:
        if not ((path := self.context.paths.get("edges")) and self.context.read_edges):
            return []
        pairs = self.context.read_edges(path)
        known = {name for row in rows for name in (row.id, row.handle, *row.mentioned)}
        if not any(first in known or second in known for first, second in pairs):
            raise UserkindError(
                f"No edge of {path} names an account of the input. "
                "Check that both have the same ids or handles."
            )
        ends = {name for pair in pairs for name in pair}
        named = sum(row.id in ends or row.handle in ends for row in rows)
        log.info(
            "%s: %s edges, which reach %s of the accounts", path, f"{len(pairs):,}", f"{named:,}"
        )
        return [(nodes.named(first), nodes.named(second)) for first, second in pairs]

    def knows(self, row: Member) -> bool:
        return self._places.knows(row)

    def transform(self, rows: Sequence[Member]) -> Array:
        # Each number then has about the size that a network's first weights expect.
        size = np.float32(self.options.dimensions**0.5)
        return np.array([self._places.vector(row) for row in rows], np.float32) * size

    def network(self) -> nn.Module:
        from torch import nn

        layer = nn.Linear(self.options.dimensions, self.options.units)
        return nn.Sequential(nn.Dropout(self.options.dropout), layer, nn.ReLU())

    @cached_property
    def _places(self) -> Places:
        return Places(self.state, by_mentions=self.options.place != "none")


@hookimpl
def userkind_extractors() -> list[type[Extractor]]:
    return [Node2Vec]
