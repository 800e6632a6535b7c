"""Tensor work on rows of different lengths, laid end to end in one vector with no padding."""

from __future__ import annotations

import numpy as np

from userkind.plugin.graph import Tensor


class Segments:
    """Cuts a vector into consecutive pieces; `last` is true at the last item of each."""

    def __init__(self, last: Tensor) -> None:
        self.last = last
        self.ends = last.nonzero()
        self.lengths = self.ends - self.ends.shift(1, fill=-1)
        self._pieces = last.cumsum(exclusive=True)

    @property
    def places(self) -> Tensor:
        """For each item, its place in its piece, from 1."""
        return self.last.positions() - self.spread(self.ends.shift(1, fill=-1))

    def sum(self, values: Tensor, at: Tensor | None = None) -> Tensor:
        """The total of each piece, with booleans counted as floats.

        There is a value for each item, or else for each of the positions `at`.
        """
        values = values.astype(np.float32) if values.dtype == bool else values
        count = self.ends.apply("Shape")
        zeros = values.graph.constant(0, values.dtype).apply("Expand", count)
        pieces = self._pieces if at is None else self._pieces.take(at)
        return zeros.apply("ScatterElements", pieces, values, reduction="add")

    def any(self, condition: Tensor) -> Tensor:
        return self.sum(condition) > 0

    def count(self, condition: Tensor) -> Tensor:
        """For each item, how often the condition has held in its piece, up to and including it."""
        total = condition.cumsum()
        return total - self.spread(total.take(self.ends).shift(1))

    def spread(self, values: Tensor) -> Tensor:
        """Each piece's value, repeated for each of its items."""
        return values.take(self._pieces)
