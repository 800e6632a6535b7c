"""Fits an ordinary head: one classifier for each branching, on all the modalities' columns."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial, reduce
from operator import mul

import numpy as np

from userkind.inference import Target
from userkind.onnx_file import computed
from userkind.plugin import Array, Tensor
from userkind.progress import progress
from userkind.registry import Recipe
from userkind.training.answers import Fused
from userkind.training.features import Features
from userkind.training.fusion import Calibration, Classifier, Filling
from userkind.training.kit import head_of
from userkind.training.lesson import Lesson
from userkind.training.modalities import Modalities, gather


class Stack:
    """With `answers_only`, work that changes nothing but the probabilities is left out."""

    def __init__(
        self, recipe: Recipe, modalities: Modalities, lesson: Lesson, answers_only: bool = False
    ) -> None:
        stacked = recipe.training.fusion == "stacked"
        self.filling = Filling(modalities.values, modalities.with_zeros, lesson.whole)
        self._fill = partial(self.filling.graph, flags=stacked)
        x = computed(self._fill, modalities.values)
        calibration: Calibration = "full" if stacked else "none" if answers_only else "slope"
        make_head, folds, weights = partial(head_of, recipe), lesson.folds, lesson.weights
        self._classifiers = [
            (choice, Classifier(make_head, x, choice.y, folds, weights, calibration))
            for choice in progress(lesson.choices, "Fitting heads")
        ]

    def probabilities(self, raw: Tensor, name: str, target: Target) -> Tensor:
        """For each class, the product of the choices on the way down to it."""
        factors = []
        for choice, classifier in self._classifiers:
            if choice.target == name:
                lineages = list(map(target.lineage, target.classes))
                picks = np.array([[child in own for own in lineages] for child in choice.children])
                factors.append(classifier.graph(self._fill(raw)).linear(picks, ~picks.any(axis=0)))
        return reduce(mul, factors)


def fit_stacked(
    recipe: Recipe,
    features: Features,
    lesson: Lesson,
    tuned: Mapping[str, Array],
    answers_only: bool,
) -> Fused:
    modalities = gather(recipe, features, lesson, tuned)
    stack, raw = Stack(recipe, modalities, lesson, answers_only), modalities.tensor
    probabilities = {n: stack.probabilities(raw, n, target) for n, target in lesson.targets.items()}
    return Fused(probabilities, stack.filling.has_nothing(raw), modalities.used)
