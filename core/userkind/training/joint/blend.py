"""From a joint network's scores to calibrated probabilities, with a second opinion if asked.

A network soon knows its few training accounts by heart, and then has no use for the experts'
held-out scores. A logistic head weighs those by how well they really do.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from userkind.onnx_file import computed
from userkind.plugin import Array, Tensor
from userkind.registry import Instance, Recipe
from userkind.training.joint.branches import Fixed
from userkind.training.joint.objective import Goal
from userkind.training.lesson import Lesson
from userkind.training.stacking import Stack


class Blend:
    """Gives a `share` of the log odds to a logistic head on the `fixed` vectors."""

    def __init__(self, recipe: Recipe, fixed: Fixed | None, lesson: Lesson, share: float) -> None:
        self._targets, self._share, self._second = lesson.targets, share, None
        if fixed and share:
            linear = recipe.with_head(Instance(use="logistic"))
            self._second = Stack(linear, fixed.modalities, lesson), fixed.modalities

    def probabilities(
        self, name: str, goal: Goal, scores: Tensor, held: Array, rows: NDArray[np.intp]
    ) -> Tensor:
        """`held` are the network's scores for the validation `rows`."""
        scores = scores.select(range(goal.columns.start, goal.columns.stop))
        held = held[:, goal.columns]
        scores, held = scores * (own := goal.slope(held, rows)), held * own
        if not self._second:
            return scores.apply("Softmax")
        stack, modalities = self._second

        def blended(scores: Tensor, raw: Tensor) -> Tensor:
            second = stack.probabilities(raw, name, self._targets[name]) * goal.class_weights
            mixed = scores * (1 - self._share) + (second + 1e-12).apply("Log") * self._share
            return mixed.where(~stack.filling.has_nothing(raw), scores)

        slope = goal.slope(computed(blended, held, modalities.values[rows]), rows)
        return (blended(scores, modalities.tensor) * slope).apply("Softmax")
