"""model.json: what a model reads, what it answers, and how it was made."""

from __future__ import annotations

from collections.abc import Mapping
from graphlib import TopologicalSorter
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct, convert
from numpy.typing import NDArray

from userkind.errors import UserkindError
from userkind.networks import Conversion, Origin
from userkind.plugin.graph import StockKind

FORMAT = 1
UNKNOWN = "unknown"
# Each is above what training gives. Without them, a few bytes could ask for any amount of work.
MAX_ANSWERS, MAX_PARTS, MAX_FILES, MAX_WIDTH = 300, 200, 10_000, 200_000

_Few = Meta(max_length=MAX_PARTS)
_Count = Annotated[int, Meta(ge=0, le=1 << 53)]
_Share = Annotated[float, Meta(ge=0, le=1 << 53)]


class Target(Struct, frozen=True):
    """One question that a model answers. `parents` maps a class to the class that holds it."""

    classes: tuple[str, ...]
    parents: dict[str, str] = {}

    def __post_init__(self) -> None:
        if max(len(self.answers), len(self.parents)) > MAX_ANSWERS:
            raise UserkindError(f"A target may have {MAX_ANSWERS} classes and parents at most.")
        if len({*self.answers}) < len(self.answers) or UNKNOWN in self.parents:
            raise UserkindError(f'Each class and parent needs a name of its own, not "{UNKNOWN}".')
        TopologicalSorter({child: [parent] for child, parent in self.parents.items()}).prepare()

    @property
    def answers(self) -> tuple[str, ...]:
        """Everything that it can answer, in the order in which the graph numbers them."""
        return (*self.classes, *dict.fromkeys(self.parents.values()), UNKNOWN)

    @property
    def top_level(self) -> tuple[str, ...]:
        """The classes of a coarse answer."""
        return self.children(None)

    def children(self, parent: str | None) -> tuple[str, ...]:
        """The answers directly below `parent`, or below the root."""
        return tuple(a for a in self.answers[:-1] if self.parents.get(a) == parent)

    def lineage(self, answer: str) -> tuple[str, ...]:
        """An answer, its parent, and so on upwards."""
        return (
            (answer, *self.lineage(self.parents[answer])) if answer in self.parents else (answer,)
        )

    def membership(self) -> list[list[bool]]:
        """For each class, which of `answers` hold it."""
        lineages = (set(self.lineage(name)) for name in self.classes)
        return [[answer in lineage for answer in self.answers] for lineage in lineages]

    def shares(self, counts: Mapping[str, float]) -> NDArray[np.float64]:
        """How common each class is. A parent's count is shared out as its children's are."""
        shares = np.array([counts.get(name, 0) for name in self.classes], dtype=np.float64)
        for inside, answer in zip(np.array(self.membership()).T, self.answers, strict=True):
            if answer in self.parents.values():
                shares[inside] *= 1 + counts.get(answer, 0) / shares[inside].sum()
        return shares / float(shares.sum())


class SavedBackbone(Struct, frozen=True):
    """A backbone's graphs, which lie in the model's folder."""

    origin: Origin
    width: Annotated[int, Meta(ge=0, le=MAX_WIDTH)]
    frozen: Conversion | None
    tuned: Conversion | None

    @property
    def conversions(self) -> list[Conversion]:
        return [conversion for conversion in (self.frozen, self.tuned) if conversion]


class SavedExtractor(Struct, frozen=True):
    """An extractor as it was at training. One that is not portable must be installed to predict."""

    use: str
    package: str
    revision: int
    options: dict[str, Any]
    portable: bool
    fit_on_corpus: bool = False
    backbone: SavedBackbone | None = None


class _Training(Struct):
    seed: int
    fusion: str = "stacked"


class _Recipe(Struct):
    name: str
    training: _Training


class _Score(Struct):
    n: int
    accuracy: float


class _Scores(Struct):
    test: dict[str, _Score] = {}
    weak: dict[str, Any] = {}


class Manifest(Struct, kw_only=True):
    format: int = FORMAT
    userkind: str
    language: str | None = None
    targets: Annotated[dict[str, Target], _Few]
    inputs: Annotated[dict[str, StockKind], Meta(max_length=MAX_FILES)]
    extractors: Annotated[dict[str, SavedExtractor], _Few]
    assets: dict[str, str] = {}
    recipe: dict[str, Any]
    trained_on: dict[str, dict[str, _Count]]
    priors: dict[str, list[_Share]] = {}
    scores: dict[str, Any] = {}
    checksums: Annotated[dict[str, str], Meta(max_length=MAX_FILES)] = {}

    def __post_init__(self) -> None:
        """What a report will rely on, and no graph can vouch for."""
        convert(self.recipe, _Recipe)
        convert(self.scores, _Scores)
        for score in self.scores.values():
            if isinstance(score, dict) and isinstance(score.get("accuracy"), float):
                convert({"n": 0} | score, _Score)
        for name, target in self.targets.items():
            counts = self.trained_on.get(name, {})
            prior = self.priors.get(name, [counts.get(label, 0) for label in target.classes])
            if len(prior) != len(target.classes) or not any(prior):
                raise ValueError(f"it does not match its target {name}")

    @property
    def unmeasured(self) -> list[str]:
        """The targets that were learnt from a campaign's rules, and that no label has tested."""
        return [
            name for name in self.scores.get("weak", {}) if name not in self.scores.get("test", {})
        ]

    def prior(self, target: str) -> NDArray[np.float64]:
        """The mix of classes that the probabilities assume: unless stated, that of the labels."""
        shares: NDArray[np.float64]
        if target in self.priors:
            shares = np.array(self.priors[target])
        else:
            shares = self.targets[target].shares(self.trained_on[target])
        return np.clip(shares / float(shares.sum()), 1e-6, None)
