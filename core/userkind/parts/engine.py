"""The steps that a job is written in, once, whatever the size of its input.

Each step calls `work` once for each place among the parts, with what each of `given` has there.
A step's `label` names it to the user, and tells it from the job's other steps.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias, TypeVar

import polars as pl

T = TypeVar("T")

Part: TypeAlias = Callable[[], T]  # loads it
Frames: TypeAlias = Sequence[Part[pl.DataFrame]]
Given: TypeAlias = Sequence[Part[Any]]
Work: TypeAlias = Callable[..., pl.DataFrame]

KEY = "key"  # the column that `look_up` goes by
TO = "\0to"  # the column that `shuffled` goes by


def held(value: T) -> Part[T]:
    """A part that is in memory already."""
    return partial(_itself, value)


def _itself(value: T) -> T:
    return value


def whole(frames: Frames) -> pl.DataFrame:
    return pl.concat([frame() for frame in frames], how="vertical_relaxed")


def part_of(key: pl.Expr, parts: int) -> pl.Expr:
    """`TO`, such that rows with the same key go to the same part."""
    return (key.hash() % parts if parts > 1 else pl.lit(0)).cast(pl.Int64).alias(TO)


class Engine:
    """Runs each step here and now, for a table that is one part. `Workplace` runs larger ones."""

    def under(self, *settings: object) -> "Engine":
        """For steps whose results depend on these, and not only on the input."""
        return self

    def here(self) -> "Engine":
        """For steps that must stay in this process, unless the user asked for workers."""
        return self

    def shared(self, value: T) -> Part[T]:
        """Something large that every part's work needs. Each process loads it once."""
        return held(value)

    def several(
        self, label: str, work: Callable[..., Sequence[pl.DataFrame]], *given: Given
    ) -> list[Frames]:
        """Each of the tables that `work` gives a part of."""
        return [[held(frame)] for frame in work(*(part() for (part,) in given))]

    def each(self, label: str, work: Work, *given: Given) -> Frames:
        """The table that `work` gives a part of."""
        return self.several(label, partial(_alone, work), *given)[0]

    def shuffled(self, label: str, work: Work, parts: int, *given: Given) -> Frames:
        """The same, with each row moved to the one of `parts` that its `TO` says, in order."""
        return [held(self.each(label, work, *given)[0]().drop(TO))]

    def look_up(self, label: str, asked: Frames, told: Frames) -> Frames:
        """For each part, at least the rows of all of `told` that have a `KEY` which it `asked`."""
        return told

    def forget(self, label: str) -> None:
        """Make room: no later step needs this one's tables."""


def _alone(work: Work, *given: Any) -> list[pl.DataFrame]:
    return [work(*given)]
