"""An extractor under test, run just as training and prediction run it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from pydantic.fields import FieldInfo

from userkind import cache, discovery
from userkind.accounts import Accounts
from userkind.checks import samples
from userkind.files import PathLike
from userkind.in_memory import as_accounts
from userkind.inference import Model
from userkind.inference.feeds import sequences
from userkind.plugin import Extractor, JointHead, Sequences, Trainable
from userkind.registry import Recipe
from userkind.training.examples import Examples
from userkind.training.features import Features, SparseBlock
from userkind.training.fitting import fit
from userkind.training.journal import Journal
from userkind.training.kit import Kit, extractors_of, needs_of

INSTANCE, TARGET = "checked", "made-up label"


class Subject:
    def __init__(
        self, cls: type[Extractor], options: Mapping[str, Any], assets: Mapping[str, PathLike]
    ) -> None:
        heads = discovery.catalogue().of_kind("head")
        joint = {"use": next(h.name for h in heads if issubclass(h.cls, JointHead)), "epochs": 1}
        self.recipe = Recipe.model_validate(
            {
                "name": "check",
                "extractors": {INSTANCE: {"use": cls.name, **options}},
                "assets": assets,
            }
            | ({"head": joint} if issubclass(cls, Trainable) else {})
        )
        self._needs = needs_of([self.recipe], "cpu")
        self.fields = _fields(self.unfitted())
        self.usual = samples.usual(self.fields)

    def unfitted(self) -> Extractor:
        return extractors_of(self.recipe)[INSTANCE]

    def accounts(self, rows: Sequence[samples.Account]) -> Accounts:
        return as_accounts(rows, *self._needs)

    def kit(self, rows: Sequence[samples.Account]) -> tuple[Kit, Examples]:
        labelled = [row | {TARGET: "ab"[place % 2]} for place, row in enumerate(rows)]
        examples = Examples.of(self.accounts(labelled), TARGET)
        with Journal() as journal:
            return Kit.of(self.recipe, examples, "cpu", journal), examples

    def fit(self) -> Extractor:
        kit, examples = self.kit(self.usual)
        return kit.fitted(self.recipe, examples.accounts)[INSTANCE]

    @cached_property
    def fitted(self) -> Extractor:
        return self.fit()

    @cached_property
    def model(self) -> Model:
        kit, examples = self.kit(self.usual)
        with kit.journal:
            return fit(examples, self.recipe, kit)

    def values(
        self, rows: Sequence[samples.Account], extractor: Extractor | None = None
    ) -> list[np.ndarray]:
        """Each row's output in full, checked by the host. NaN is what counts as missing."""
        extractor, accounts = extractor or self.fitted, self.accounts(rows)
        if isinstance(extractor.output, Sequences):
            return sequences(extractor, accounts)
        with cache.forgotten():
            found = Features({INSTANCE: extractor}).extract(INSTANCE, accounts)
        if not isinstance(found, SparseBlock):
            return list(found)
        found.matrix.eliminate_zeros()
        each = (found.matrix[[row]].sorted_indices() for row in range(len(rows)))
        return [np.r_[row.indices * 1e3, row.data] for row in each]  # no index is near another


def _fields(extractor: Extractor) -> samples.Fields:
    fields: dict[str, FieldInfo | None] = dict.fromkeys(extractor.fields)
    if extractor.is_portable():
        stock = Features({INSTANCE: extractor}).graph.stock
        fields |= {
            n: FieldInfo.from_annotation(str if k == "text" else int) for n, k in stock.items()
        }
    return (
        fields | (extractor.Corpus or extractor.Input).model_fields | extractor.Input.model_fields
    )


def check_same(first: Sequence[np.ndarray], second: Sequence[np.ndarray], problem: str) -> None:
    for place, (one, other) in enumerate(zip(first, second, strict=True)):
        if one.shape != other.shape or not np.allclose(one, other, 0, _tolerance(one), True):
            raise ValueError(f"{problem}, first for made-up account {place}")


def _tolerance(values: np.ndarray) -> np.ndarray:
    return np.asarray(1e-4 + 1e-5 * np.nan_to_num(np.abs(values)).clip(max=1e7))
