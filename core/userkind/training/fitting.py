"""`train`: from labelled accounts and a recipe to a model."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from userkind import discovery
from userkind.errors import UserkindError, listing
from userkind.files import PathLike
from userkind.inference import Model, Target
from userkind.inference.encoding import gaps_reported
from userkind.plugin import Context, Head, Tensor
from userkind.progress import progress
from userkind.registry import Recipe, checked, load_recipe
from userkind.training.answers import class_probabilities, decide
from userkind.training.examples import Examples, accounts_of
from userkind.training.features import Features
from userkind.training.fusion import Calibration, Classifier, Filling
from userkind.training.kit import Kit, extractors_of
from userkind.training.labels import class_shares, target_of
from userkind.training.lesson import Lesson
from userkind.training.modalities import gather
from userkind.training.onnx_file import computed
from userkind.training.packing import pack
from userkind.training.thinning import telling_fields

log = logging.getLogger("userkind")

_FEW_LABELS = 20


def train(
    data: Any,
    target: str | Sequence[str],
    *,
    labels: Any = None,
    recipe: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    assets: Mapping[str, PathLike] | None = None,
    group: str | None = None,
    weights: str | None = None,
    device: str = "auto",
) -> Model:
    """Learn the labels in one or more `target` columns. Keep the result with `Model.save`.

    `data` is one or more paths, or whatever `Model.predict` takes. `recipe` is a name or a file,
    and `settings` changes it, as in {"head": "svm"}. Accounts that share a value in the column
    `group` stay on one side of every inner split. The column `weights` says how much each counts.
    `assets` are files for the extractors, as in {"liwc": "mine.dic"}. Backbones run on the
    `device`: "auto", "cpu" or "cuda".
    """
    chosen = load_recipe(recipe, settings, assets)
    accounts = accounts_of(data, labels, max_posts(chosen, device))
    examples = Examples.of(accounts, target, group, weights=weights)
    kit = Kit.of(chosen, examples, device)
    with gaps_reported(quietly=True):  # the kit has named them
        model = fit(examples, chosen, kit)
    warn_of_gaps(model, examples, chosen, kit)
    return model


def warn_of_gaps(model: Model, examples: Examples, recipe: Recipe, kit: Kit) -> None:
    """Name the classes that have few labels, and the fields that all or some of them lack."""
    for target, counts in examples.counts.items():
        if few := [f"{label} ({n})" for label, n in counts.items() if n < _FEW_LABELS]:
            log.warning(
                "In %s, expect little of classes with under %d labels, and check for typos: %s.",
                *(target, _FEW_LABELS, listing(few, 10)),
            )
    if idle := [name for name in recipe.extractors if name not in model.manifest.extractors]:
        unread = listing(f"{name} ({listing(kit.extractors[name].fields)})" for name in idle)
        log.warning("Not used, since no labelled account gives them any input: %s.", unread)
    if telling := telling_fields(examples, kit.fields(recipe), recipe.training):
        log.warning(
            "Some classes mostly have what others lack: %s. So that a gap does not decide, the "
            "head also learns from each account without that. Scores still gain by the gap.",
            listing(telling),
        )


def max_posts(recipe: Recipe, device: str) -> int:
    """How many of each account's posts to read for this recipe. Checks options and device, too."""
    _head(recipe)
    return max(extractor.max_posts for extractor in extractors_of(recipe, device).values())


def fit(examples: Examples, recipe: Recipe, kit: Kit, answers_only: bool = False) -> Model:
    """With `answers_only`, work that changes nothing but the probabilities is left out."""
    targets = {n: target_of(n, labels, recipe.parents) for n, labels in examples.labels.items()}
    _check_columns(targets)
    extractors = kit.fitted(recipe, examples.accounts)
    lesson = Lesson(examples, targets, kit.fields(recipe), recipe.training)
    tuned = kit.tune(extractors, lesson)
    features = Features(extractors)
    modalities = gather(recipe, features, lesson, tuned)
    stacked = recipe.training.fusion == "stacked"
    filling = Filling(modalities.values, modalities.with_zeros, lesson.whole)
    fill = partial(filling.graph, flags=stacked)
    fused, x = fill(modalities.tensor), computed(fill, modalities.values)

    calibration: Calibration = "full" if stacked else "none" if answers_only else "slope"
    choices: dict[str, dict[tuple[str, ...], Tensor]] = {name: {} for name in targets}
    for choice in progress(lesson.choices, "Fitting heads"):
        rows = x, choice.y, lesson.folds, lesson.weights
        classifier = Classifier(lambda: _head(recipe), *rows, calibration)
        choices[choice.target][choice.children] = classifier.graph(fused)

    outputs: dict[str, Tensor] = {}
    nothing = filling.has_nothing(modalities.tensor)
    for name, target in targets.items():
        typical = class_shares(target, examples.labels[name])
        probabilities = class_probabilities(target, choices[name]).where(~nothing, typical)
        final, answer = decide(target, probabilities, nothing, recipe, features)
        outputs |= {f"{name}:probabilities": final, f"{name}:answer": answer}
    used = [*modalities.used, *recipe.rules]
    return pack(features, outputs, targets, examples, recipe, used, kit.device)


def _check_columns(targets: Mapping[str, Target]) -> None:
    columns = [*targets]
    columns += [
        f"{name}_{end}" for name, t in targets.items() for end in ("confidence", *t.answers)
    ]
    if clashes := {column for column in columns if columns.count(column) > 1}:
        raise UserkindError(
            f"Predictions would have two columns called {listing(sorted(clashes))}. "
            "Rename the class or the target."
        )


def _head(recipe: Recipe) -> Head:
    cls = discovery.head(recipe.head.use)
    options = checked(cls.Options, recipe.head.options, f"the head {cls.name}")
    return cls(options, Context(seed=recipe.training.seed))
