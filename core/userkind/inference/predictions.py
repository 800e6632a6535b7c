"""The answers for a batch of accounts, and how an answer backs off to a parent or to unknown."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np

from userkind.errors import UserkindError
from userkind.inference.manifest import Target

if TYPE_CHECKING:
    import polars as pl


class Predictions:
    """A row for each account. `predictions[0]` is a dict, and `predictions["handle"]` a list."""

    def __init__(
        self,
        columns: dict[str, list[Any] | np.ndarray],
        index: Any = None,
        types: Mapping[str, Any] = {},
    ) -> None:
        """`types` are polars', for columns that may have no value to tell theirs by."""
        self._columns, self._index, self._types = columns, index, types

    @property
    def columns(self) -> list[str]:
        return list(self._columns)

    def __len__(self) -> int:
        return len(self._columns["id"])

    @overload
    def __getitem__(self, key: int) -> dict[str, Any]: ...
    @overload
    def __getitem__(self, key: str) -> list[Any]: ...
    @overload
    def __getitem__(self, key: slice) -> Predictions: ...
    def __getitem__(self, key: int | str | slice) -> Any:
        if isinstance(key, str):
            return _plain(self._columns[key])
        if isinstance(key, slice):
            columns = {name: column[key] for name, column in self._columns.items()}
            return Predictions(
                columns, None if self._index is None else self._index[key], self._types
            )
        place = range(len(self))[key]
        return self[place : place + 1].to_dicts()[0]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        rows = zip(*map(_plain, self._columns.values()), strict=True)
        return (dict(zip(self._columns, row, strict=True)) for row in rows)

    def __repr__(self) -> str:
        return repr(self.to_polars())

    def to_dicts(self) -> list[dict[str, Any]]:
        return list(self)

    def to_polars(self) -> pl.DataFrame:
        import polars as pl

        series = [
            pl.Series(name, values, self._types.get(name), nan_to_null=True, strict=False)
            for name, values in self._columns.items()
        ]
        return pl.DataFrame(series).cast({pl.Null: pl.String})

    def to_pandas(self) -> Any:
        """With the index of the pandas frame that was predicted, so that the two line up."""
        import pandas  # type: ignore[import-untyped]

        return pandas.DataFrame(self._columns, index=self._index)


def _plain(column: list[Any] | np.ndarray) -> list[Any]:
    return column if isinstance(column, list) else [v if v == v else None for v in column.tolist()]


class Judgement(NamedTuple):
    """Each account's probability of each class, and the place of its answer in `Target.answers`."""

    probabilities: np.ndarray
    chosen: np.ndarray


class Answerer:
    """Turns the graph's outputs for one target into columns."""

    def __init__(self, name: str, target: Target) -> None:
        self._name = name
        self._answers = answers = target.answers
        self._unknown = len(answers) - 1
        # In millionths, the precision that is shown; and with no share for unknown.
        self._membership = np.array(target.membership()) * 1e6
        self._membership[:, -1] = np.nan
        self._top = np.array([answers.index(answer) for answer in target.top_level])
        self._above = np.array([answers.index(target.parents.get(a, answers[-1])) for a in answers])
        self._shown = {
            coarse: {f"{name}_{answer}": answers.index(answer) for answer in shown}
            for coarse, shown in ((False, target.classes), (True, target.top_level))
        }

    def check(self, judgement: Judgement, count: int) -> None:
        """A graph that is sound for one batch need not be for the next."""
        probabilities, chosen = judgement
        if (
            (probabilities.shape, chosen.shape) != ((count, len(self._membership)), (count,))
            or (probabilities.dtype.kind, chosen.dtype.kind) != ("f", "i")
            or (count and not 0 <= chosen.min() <= chosen.max() <= self._unknown)
        ):
            raise UserkindError(f"The model's graph does not match its target {self._name}.")

    def columns(
        self, probabilities: np.ndarray, chosen: np.ndarray, coarse: bool, min_confidence: float
    ) -> dict[str, list[Any] | np.ndarray]:
        if not 0 <= min_confidence <= 1:
            raise UserkindError(f"The minimum confidence is from 0 to 1, not {min_confidence}.")
        shares = np.rint(probabilities @ self._membership) / 1e6
        rows = np.arange(len(chosen))
        if coarse:
            best = self._top[shares[:, self._top].argmax(axis=1)]
            chosen = np.where(chosen == self._unknown, chosen, best)
        while min_confidence and (unsure := shares[rows, chosen] < min_confidence).any():
            chosen = np.where(unsure, self._above[chosen], chosen)
        return {
            self._name: [self._answers[answer] for answer in chosen.tolist()],
            f"{self._name}_confidence": shares[rows, chosen],
            **{column: shares[:, place] for column, place in self._shown[coarse].items()},
        }
