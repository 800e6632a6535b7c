"""Fits an ordinary head: one classifier for each branching, on all the modalities' columns."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial, reduce
from operator import mul

import numpy as np

from userkind.inference import Target
from userkind.plugin import Array, Tensor
from userkind.progress import progress
from userkind.registry import Recipe
from userkind.training.answers import Fused
from userkind.training.features import Features
from userkind.training.fusion import Calibration, Classifier, Filling
from userkind.training.kit import head_of
from userkind.training.lesson import Lesson
from userkind.training.modalities import gather
from userkind.training.onnx_file import computed


def fit_stacked(
    recipe: Recipe,
    features: Features,
    lesson: Lesson,
    tuned: Mapping[str, Array],
    targets: Mapping[str, Target],
    answers_only: bool,
) -> Fused:
    modalities = gather(recipe, features, lesson, tuned)
    stacked = recipe.training.fusion == "stacked"
    filling = Filling(modalities.values, modalities.with_zeros, lesson.whole)
    fill = partial(filling.graph, flags=stacked)
    fused, x = fill(modalities.tensor), computed(fill, modalities.values)

    calibration: Calibration = "full" if stacked else "none" if answers_only else "slope"
    choices: dict[str, dict[tuple[str, ...], Tensor]] = {name: {} for name in targets}
    for choice in progress(lesson.choices, "Fitting heads"):
        rows = x, choice.y, lesson.folds, lesson.weights
        classifier = Classifier(lambda: head_of(recipe), *rows, calibration)
        choices[choice.target][choice.children] = classifier.graph(fused)
    probabilities = {name: _multiplied(target, choices[name]) for name, target in targets.items()}
    return Fused(probabilities, filling.has_nothing(modalities.tensor), modalities.used)


def _multiplied(target: Target, choices: Mapping[tuple[str, ...], Tensor]) -> Tensor:
    """Each class's probability: the product of the choices on the way down to it."""
    factors = []
    for children, probabilities in choices.items():
        picks = np.array([[c in target.lineage(name) for name in target.classes] for c in children])
        factors.append(probabilities.linear(picks, ~picks.any(axis=0)))
    return reduce(mul, factors)
