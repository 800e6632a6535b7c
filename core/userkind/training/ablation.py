"""`evaluate --ablate`: baselines, each modality alone and all of them together, by head."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from tabulate import tabulate

from userkind.progress import progress
from userkind.registry import Instance, Recipe
from userkind.training.baselines import baseline_outcomes, trained_baselines
from userkind.training.modalities import NothingToLearn
from userkind.training.scores import Outcome, Scores
from userkind.training.trials import Trials

ALL = "All together"
_METHOD = (
    "A modality alone gives the commonest label to an account that lacks it, and a baseline is "
    "wrong for every label that it cannot give."
)


@dataclass(frozen=True)
class Row:
    """One method's scores. A baseline has no `head`, and a modality with no input has `n` 0."""

    method: str
    head: str | None
    n: int = 0
    accuracy: float | None = None
    macro_f1: float | None = None
    f1: dict[str, float] | None = None

    @classmethod
    def of(cls, method: str, head: str | None, scores: Scores | None) -> Row:
        figures = (scores.n, scores.accuracy, scores.macro_f1, scores.f1) if scores else ()
        return cls(method, head, *figures)


def of_answers(found: Mapping[str, Sequence[Outcome]]) -> dict[str, Scores]:
    """Scores with no calibration, which an ablation saves the time of."""
    return {n: Scores.of([replace(o, confidence=None) for o in own]) for n, own in found.items()}


def compare(trials: Trials, whole: Mapping[str, Scores]) -> tuple[dict[str, list[Row]], list[str]]:
    """Each target's rows, and notes on them. `whole` has the scores of the recipe as it is."""
    examples, recipe = trials.examples, trials.recipe
    rows: dict[str, list[Row]] = {name: [] for name in examples.labels}
    notes = {_METHOD: None}
    scored = examples.where(np.isin(examples.folds, trials.tested))
    for target, method, found, note in baseline_outcomes(scored, recipe):
        rows[target].append(Row.of(method, None, Scores.of(found)))
        notes[note] = None
    scores: Mapping[str, Scores]
    for method, other in progress(trained_baselines(recipe, trials.device).items(), "Baselines"):
        scores = _scores(trials.of(other), other, method)
        for target, own in rows.items():
            own.append(Row.of(method, None, scores.get(target)))
        notes[recipe.baselines[method].note] = None
    for method, variant in progress(list(_variants(recipe)), "Ablating"):
        scores = whole if variant == recipe else _scores(trials, variant, method)
        for target, own in rows.items():
            own.append(Row.of(method, variant.head.use, scores.get(target)))
    return rows, list(filter(None, notes))


def _variants(recipe: Recipe) -> Iterator[tuple[str, Recipe]]:
    grouped = {name for names in recipe.modalities.values() for name in names}
    groups = recipe.modalities | {name: [name] for name in recipe.extractors if name not in grouped}
    parts = {}
    for method, names in groups.items():
        if own := {name: use for name, use in recipe.extractors.items() if name in names}:
            # A rule would bring in fields from outside the modality.
            parts[method] = recipe.model_copy(update={"extractors": own, "rules": {}})
    for method, part in (parts | {ALL: recipe}).items():
        for head in {**recipe.heads, recipe.head.use: None}:
            yield method, part if head == recipe.head.use else part.with_head(Instance(use=head))


def _scores(trials: Trials, recipe: Recipe, method: str) -> dict[str, Scores]:
    try:
        found, _ = trials.run(recipe, answers_only=True, guess=method != ALL)
    except NothingToLearn:
        return {}
    return of_answers(found)


def table(rows: Sequence[Row]) -> str:
    labels = list(next(row.f1 for row in reversed(rows) if row.f1))
    lines = [
        [row.method, row.head or "baseline"]
        + (
            [f"{row.accuracy:.1%}", *(f"{f1:.3f}" for f1 in (row.macro_f1, *row.f1.values()))]
            if row.f1
            else ["no input"]
        )
        for row in rows
    ]
    headers = ["method", "head", "accuracy", "macro-F1", *(f"F1 {label}" for label in labels)]
    sides = ["left", "left", *["right"] * (len(labels) + 2)]
    return tabulate(lines, headers, colalign=sides, disable_numparse=True)
