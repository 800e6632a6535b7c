"""The ways into a joint network: from an extractor's output to one vector for each account.

A branch holds the training rows' inputs. It does its work on them in torch, and in the graph.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from userkind.errors import blaming
from userkind.inference.feeds import in_pieces, sequences
from userkind.onnx_file import computed
from userkind.plugin import Array, Graph, Sequences, Tensor, Trainable
from userkind.registry import Recipe
from userkind.training.features import Features
from userkind.training.fusion import Filling, Standardising
from userkind.training.joint.writing import written
from userkind.training.lesson import Lesson
from userkind.training.modalities import Modalities, NothingToLearn, gather
from userkind.training.splits import Rows

FIXED = ""


@dataclass(frozen=True)
class Batch:
    """Training `rows`. With `random`, a long sequence gives only some `pieces`, drawn anew."""

    rows: NDArray[np.intp]
    device: str = "cpu"
    random: np.random.Generator | None = None
    pieces: int = 0

    def tensor(self, values: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(values).to(self.device)


@dataclass(frozen=True)
class Written:
    """A branch in the graph: its vectors, a column that tells who has them, and any attention."""

    vectors: Tensor
    present: Tensor
    attention: Sequence[Tensor] = ()


class Branch(ABC):
    inputs: Any
    present: Rows
    network: Callable[[], nn.Module] = nn.Identity

    def longest(self, pieces: int) -> int:
        """The most indices that a row may have, if that many `pieces` are drawn."""
        return 1

    @abstractmethod
    def vectors(self, network: nn.Module, batch: Batch, kept: Rows) -> torch.Tensor:
        """The rows that are not `kept` are treated as missing."""

    @abstractmethod
    def graph(self, network: nn.Module, precision: str) -> Written:
        """The trained `network`'s work in the model's graph."""


class Fixed(Branch):
    """The vectors that have no network of their own, or their experts' scores, standardised."""

    def __init__(self, own: Modalities, lesson: Lesson) -> None:
        self.modalities, self._filling = own, Filling(own.values, own.with_zeros, lesson.whole)
        # A last row that lacks everything stands in for the rows that are thinned.
        values = np.vstack([own.values, np.full_like(own.values[:1], np.nan)])
        filled = computed(lambda raw: self._filling.graph(raw, flags=False), values)
        self._standardising = Standardising(filled[:-1])
        self.inputs = computed(self._prepared, values)
        self.present = np.asarray(~np.isnan(own.values).all(axis=1))

    def vectors(self, network: nn.Module, batch: Batch, kept: Rows) -> torch.Tensor:
        return batch.tensor(self.inputs[np.where(kept, batch.rows, -1)])

    def graph(self, network: nn.Module, precision: str) -> Written:
        raw = self.modalities.tensor
        return Written(self._prepared(raw), ~self._filling.has_nothing(raw))

    def _prepared(self, raw: Tensor) -> Tensor:
        standard = self._standardising.graph(self._filling.graph(raw, flags=False))
        return raw.graph.concat([standard, self._filling.flags(raw)], axis=1)


class Layered(Branch):
    """A vector that passes through its extractor's network."""

    def __init__(self, extractor: Trainable, raw: Tensor, values: Array) -> None:
        self._extractor, self._raw, self.network = extractor, raw, _blamed(extractor)
        self.present = np.asarray(~np.isnan(values).all(axis=1))
        self.inputs = np.nan_to_num(values)

    def vectors(self, network: nn.Module, batch: Batch, kept: Rows) -> torch.Tensor:
        with blaming(f"extractor {self._extractor.name}"):
            found: torch.Tensor = network(batch.tensor(self.inputs[batch.rows]))
            return found * batch.tensor(kept[:, None])

    def graph(self, network: nn.Module, precision: str) -> Written:
        gaps = self._raw.apply("IsNaN", dtype=bool)
        present = gaps.astype(np.float32).sum(1) < self.inputs.shape[1]
        sample = {"values": self.inputs[self.present][:32]}
        (found,) = written(network, sample, [self._raw.where(~gaps, 0)], self._extractor)
        return Written(found.where(present, 0), present)


class Pooled(Branch):
    """Sequences, cut into pieces for their extractor's network, and averaged for each account."""

    def __init__(self, name: str, extractor: Trainable, g: Graph, lesson: Lesson) -> None:
        assert isinstance(extractor.output, Sequences)
        self._name, self._extractor, self._g, self.network = name, extractor, g, _blamed(extractor)
        self._piece, self._longest = extractor.output.piece, extractor.output.longest
        self.inputs = sequences(extractor, lesson.accounts)
        self.present = np.array([len(own) > 0 for own in self.inputs])

    def vectors(self, network: nn.Module, batch: Batch, kept: Rows) -> torch.Tensor:
        pairs = zip(batch.rows, kept, strict=True)
        drawn = [self._drawn(self.inputs[row][: None if k else 0], batch) for row, k in pairs]
        parts = {name: batch.tensor(p) for name, p in in_pieces(drawn, self._piece).items()}
        with blaming(f"extractor {self._extractor.name}"):
            found = network(parts["indices"], parts["lengths"])
            vectors, weights = (
                found if isinstance(found, tuple) else (found, parts["lengths"][:, None])
            )
            totals = weights.sum(dim=1, keepdim=True)
            both = torch.cat([vectors * totals, totals], dim=1)
            sums = both.new_zeros(len(drawn), both.shape[1]).index_add(0, parts["owners"], both)
        return sums[:, :-1] / sums[:, -1:].clamp(min=1e-30) * parts["present"][:, None]

    def graph(self, network: nn.Module, precision: str) -> Written:
        g, name = self._g, self._name
        indices = g.input(f"{name}:indices", np.int64, f"{name} pieces", f"{name} length")
        lengths = g.input(f"{name}:lengths", np.int64, f"{name} pieces")
        owners = g.input(f"{name}:owners", np.int64, f"{name} pieces").reshape(-1, 1)
        present = g.input(f"{name}:present", bool, "accounts").reshape(-1, 1)
        some = [own[: 2 * self._piece - 1] for own in self.inputs if len(own)][:16]
        parts = in_pieces(some, self._piece)
        sample = {key: parts[key] for key in ("indices", "lengths")}
        vectors, *attention = written(
            network, sample, [indices, lengths], self._extractor, precision
        )
        totals = attention[0].sum(1) if attention else lengths.astype(np.float32).reshape(-1, 1)

        def summed(values: Tensor) -> Tensor:
            shape = g.concat([present.apply("Shape", end=1), values.apply("Shape", start=1)])
            zeros = g.constant(0, np.float32).apply("Expand", shape)
            places = owners.apply("Expand", values.apply("Shape"))
            return zeros.apply("ScatterElements", places, values, reduction="add")

        pooled = summed(vectors * totals) / summed(totals)
        return Written(pooled.where(present, 0), present, attention)

    def longest(self, pieces: int) -> int:
        return min(self._longest, pieces * self._piece or self._longest)

    def _drawn(self, own: np.ndarray, batch: Batch) -> np.ndarray:
        if not batch.random or not 0 < batch.pieces * self._piece < len(own):
            return own
        starts = batch.random.integers(len(own), size=(batch.pieces, 1))
        return own.take((starts + np.arange(self._piece)).ravel(), mode="wrap")


def _blamed(extractor: Trainable) -> Any:
    return blaming(f"extractor {extractor.name}")(extractor.network)


def branches_of(
    recipe: Recipe, features: Features, lesson: Lesson, tuned: Mapping[str, Array]
) -> dict[str, Branch]:
    """One for each trainable extractor that has any input, and one, `FIXED`, for all the others."""
    found: dict[str, Branch] = {}
    others = {}
    for name, instance in recipe.extractors.items():
        if not isinstance(extractor := features.extractors.get(name), Trainable):
            others[name] = instance
        elif isinstance(extractor.output, Sequences):
            found[name] = Pooled(name, extractor, features.graph, lesson)
        else:
            values = np.asarray(features.extract(name, lesson.accounts))
            found[name] = Layered(extractor, features.dense[name], values)
    with suppress(NothingToLearn):
        rest = recipe.model_copy(update={"extractors": others})
        found[FIXED] = Fixed(gather(rest, features, lesson, tuned), lesson)
    if not (found := {name: branch for name, branch in found.items() if branch.present.any()}):
        raise NothingToLearn(recipe, lesson)
    return found
