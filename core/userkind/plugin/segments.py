"""Tensor work on rows of different lengths, laid end to end in one vector with no padding."""

from __future__ import annotations

import numpy as np

from userkind.plugin.graph import Tensor


class Segments:
    """Cuts a vector into consecutive pieces; `last` is true at the last item of each."""

    def __init__(self, last: Tensor) -> None:
        self.last = last
        self.ends = last.apply("NonZero", dtype=np.int64).reshape(-1)

    @property
    def lengths(self) -> Tensor:
        return self.ends - self.ends.shift(1, fill=-1)

    def sum(self, values: Tensor) -> Tensor:
        """The total of each piece. Booleans are counted."""
        totals = _running_total(values).take(self.ends)
        sums = totals - totals.shift(1)
        return sums.astype(np.float32) if values.dtype == np.float32 else sums

    def any(self, condition: Tensor) -> Tensor:
        return self.sum(condition) > 0

    def running(self, values: Tensor) -> Tensor:
        """For each item, the total of its piece up to and including it."""
        total = _running_total(values)
        return total - self.spread(total.take(self.ends).shift(1))

    def spread(self, values: Tensor) -> Tensor:
        """Each piece's value, repeated for each of its items."""
        return values.take(_running_total(self.last) - self.last.astype(np.int32))


def _running_total(values: Tensor) -> Tensor:
    # Differences of integer totals are exact even when they wrap, and those of float64 totals are
    # far finer than float32, so an account's result does not depend on the rest of its batch.
    wider = {"b": np.int32, "f": np.float64}.get(values.dtype.kind, values.dtype)
    return values.astype(wider).cumsum()
