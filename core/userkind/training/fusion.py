"""Fills what an account lacks, and classifies the fused vector with calibrated probabilities."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from userkind.errors import blaming
from userkind.onnx_file import computed
from userkind.plugin import Array, Head, Tensor
from userkind.training.splits import held_out

Calibration = Literal["full", "slope", "none"]

_MAX_DEVIATIONS = 6.0  # beyond these, one odd value would outvote every other feature
_CALIBRATION_ROWS = 10_000  # more would not move the calibration, and each fold costs a fit


class Filling:
    """Puts the training mean or zero in place of each missing value, and can flag that it did."""

    def __init__(self, raw: Array, with_zeros: Sequence[bool], whole: NDArray[np.bool_]) -> None:
        self.seen = np.flatnonzero(~np.isnan(raw[whole]).all(axis=0))
        means = np.nanmean(raw[whole][:, self.seen], axis=0, dtype=np.float64)
        self.values = np.where(np.array(with_zeros)[self.seen], 0, means)
        # Columns that are always missing together share a flag.
        gaps = np.isnan(raw[:, self.seen]).T
        self.flagged = sorted({gap.tobytes(): place for place, gap in enumerate(gaps)}.values())

    def graph(self, raw: Tensor, flags: bool) -> Tensor:
        seen = raw.select(self.seen.tolist())
        filled = raw.graph.constant(self.values, np.float32).where(self._missing(raw), seen)
        return raw.graph.concat([filled, self.flags(raw)], axis=1) if flags else filled

    def has_nothing(self, raw: Tensor) -> Tensor:
        """A column that is true for the accounts that lack every feature."""
        return self._missing(raw).astype(np.float32).sum(1).equals(len(self.seen))

    def _missing(self, raw: Tensor) -> Tensor:
        return raw.select(self.seen.tolist()).apply("IsNaN", dtype=bool)

    def flags(self, raw: Tensor) -> Tensor:
        return self._missing(raw).astype(np.float32).select(self.flagged)


class Standardising:
    """Gives each column a mean of 0 and a spread of 1."""

    def __init__(self, values: Array) -> None:
        self.mean = values.mean(axis=0, dtype=np.float64)
        spread = values.std(axis=0, dtype=np.float64)
        # Nothing was learned about a column that never varied, so it must never count.
        varies = np.ptp(values, axis=0) > 0
        self.scale = np.divide(1, spread, out=np.zeros_like(spread), where=varies)

    def graph(self, values: Tensor) -> Tensor:
        standard: Tensor = (values - self.mean) * self.scale
        return standard.apply("Clip", -_MAX_DEVIATIONS, _MAX_DEVIATIONS)


class Classifier:
    """A head on standardised features, calibrated on accounts that it has not seen.

    A full calibration has offsets, which may change the head's answers. A slope alone cannot.
    """

    def __init__(
        self,
        make_head: Callable[[], Head],
        fused: Array,
        y: NDArray[np.intp],
        folds: NDArray[np.intp],
        weights: Array,
        calibration: Calibration,
    ) -> None:
        known = y >= 0
        fused, y, folds, weights = fused[known], y[known], folds[known], weights[known]
        self._standardised = Standardising(fused).graph
        x = computed(self._standardised, fused)

        def fitted(rows: NDArray[np.bool_]) -> Head:
            head = make_head()
            head.fit(x[rows], y[rows], weights[rows])
            return head

        with blaming(f"head {make_head().name}"):
            self.head = fitted(y >= 0)
            # One column, for two classes, is the second's score over the first's.
            columns, classes = computed(self.head.graph, x[:1]).shape[1], y.max() + 1
            if columns != classes and (columns, classes) != (1, 2):
                raise ValueError("graph must give a score for each class")
            self.widening = np.eye(classes)[-columns:]
            self.slope, self.offsets = 1.0, np.zeros(classes, np.float32)
            if calibration == "none":
                return
            scores, places = [], np.empty(0, np.intp)
            for rows, held in held_out(folds, y):
                scores.append(computed(fitted(rows).graph, x[held]))
                places = np.r_[places, np.flatnonzero(held)]
                if len(places) >= _CALIBRATION_ROWS and set(y[places]) == set(y):
                    break
            widened = np.concatenate(scores) @ self.widening
            self.slope, self.offsets = _calibration(
                widened, y[places], weights[places], calibration == "full"
            )

    def graph(self, fused: Tensor) -> Tensor:
        """Each child's probability."""
        scores = self.head.graph(self._standardised(fused))
        return scores.linear(self.widening * self.slope, self.offsets).apply("Softmax")


def _calibration(
    scores: np.ndarray, y: NDArray[np.intp], weights: Array, offsets: bool
) -> tuple[float, Array]:
    """The slope and offsets that make the best log odds of scores.

    The slope is positive, and with few accounts both stay near to leaving the scores as they are.
    Fitted freely, they could turn a model upside down on the strength of a few held-out answers.
    """

    def loss(values: np.ndarray) -> float:
        logs = log_softmax(scores * np.exp(values[0]) + values[1:] * offsets, axis=1)
        return float(values @ values - logs[np.arange(len(y)), y] @ weights)

    best = minimize(loss, np.zeros(1 + scores.shape[1]), method="L-BFGS-B").x
    return float(np.exp(best[0])), best[1:] * offsets
