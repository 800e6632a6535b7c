"""`train`: from labelled accounts and a recipe to a model."""

from __future__ import annotations

import logging
from collections.abc import Collection, Mapping, Sequence
from importlib.metadata import version
from typing import Any

from userkind import discovery
from userkind.assets import checksum
from userkind.errors import UserkindError, listing
from userkind.files import PathLike
from userkind.inference import Model, Target, folder
from userkind.inference.manifest import Manifest, SavedExtractor
from userkind.plugin import Context, Head, Tensor
from userkind.progress import progress
from userkind.registry import Recipe, checked, load_recipe
from userkind.training.answers import class_probabilities, decide
from userkind.training.card import card
from userkind.training.examples import Examples, accounts_of
from userkind.training.features import Features, extractors_of, fit_state
from userkind.training.fusion import Classifier, Filling
from userkind.training.labels import class_shares, target_of
from userkind.training.lesson import Lesson
from userkind.training.onnx_file import computed, serialise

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
) -> Model:
    """Learn the labels in one or more `target` columns. Keep the result with `Model.save`.

    `data` is one or more paths, or whatever `Model.predict` takes. `recipe` is a name or a file,
    and `settings` changes it, as in {"head": "svm"}. Accounts that share a value in the column
    `group` stay on one side of every inner split. The column `weights` says how much each counts.
    `assets` are files for the extractors, as in {"liwc": "mine.dic"}.
    """
    chosen = load_recipe(recipe, settings, assets)
    accounts = accounts_of(data, labels, max_posts(chosen))
    examples = Examples.of(accounts, target, group, weights=weights)
    model = fit(examples, chosen)
    warn_of_gaps(model, examples, chosen)
    return model


def warn_of_gaps(model: Model, examples: Examples, recipe: Recipe) -> None:
    """Name the classes that have few labels, and the extractors that had nothing to read."""
    for target, counts in examples.counts.items():
        if few := [f"{label} ({n})" for label, n in counts.items() if n < _FEW_LABELS]:
            log.warning(
                "In %s, expect little of classes with under %d labels, and check for typos: %s.",
                *(target, _FEW_LABELS, listing(few, 10)),
            )
    if idle := [name for name in recipe.extractors if name not in model.manifest.extractors]:
        planned = extractors_of(recipe)
        unread = listing(f"{name} ({listing(planned[name].fields)})" for name in idle)
        log.warning("Not used, since no labelled account has their fields: %s.", unread)


def max_posts(recipe: Recipe) -> int:
    """How many of each account's posts to read for this recipe. Checks its options, too."""
    _head(recipe)
    return max(extractor.max_posts for extractor in extractors_of(recipe).values())


def fit(examples: Examples, recipe: Recipe) -> Model:
    targets = {n: target_of(n, labels, recipe.parents) for n, labels in examples.labels.items()}
    _check_columns(targets)
    extractors = extractors_of(recipe)
    for name, extractor in extractors.items():
        fit_state(name, extractor, examples.accounts, examples.corpus)
    features = Features(extractors)
    lesson = Lesson(examples, targets, recipe, features)
    raw, values, with_zeros = lesson.modalities()
    filling = Filling(values, with_zeros, lesson.whole)
    fused, x = filling.graph(raw), computed(filling.graph, values)

    choices: dict[str, dict[tuple[str, ...], Tensor]] = {name: {} for name in targets}
    for choice in progress(lesson.choices, "Fitting heads"):
        classifier = Classifier(lambda: _head(recipe), x, choice.y, lesson.folds, lesson.weights)
        choices[choice.target][choice.children] = classifier.graph(fused)

    outputs: dict[str, Tensor] = {}
    nothing = filling.has_nothing(raw)
    for name, target in targets.items():
        typical = class_shares(target, examples.labels[name])
        probabilities = class_probabilities(target, choices[name]).where(~nothing, typical)
        final, answer = decide(target, probabilities, nothing, recipe, features)
        outputs |= {f"{name}:probabilities": final, f"{name}:answer": answer}
    return _model(features, outputs, targets, examples, recipe, [*lesson.used, *recipe.rules])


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


def _model(
    features: Features,
    outputs: Mapping[str, Tensor],
    targets: dict[str, Target],
    examples: Examples,
    recipe: Recipe,
    used: Collection[str],
) -> Model:
    shapes: dict[str, list[int | str]] = {}
    for name, target in targets.items():
        shapes[f"{name}:probabilities"] = ["accounts", len(target.classes)]
        shapes[f"{name}:answer"] = ["accounts"]
    file = serialise(features.graph, outputs, shapes)
    stock, in_python = features.feeding(file)
    assets = {k: v for e in in_python.values() for k, v in e.context.assets.items()}
    manifest = Manifest(
        userkind=version("userkind"),
        targets=targets,
        inputs=stock,
        extractors={
            name: SavedExtractor(
                use=extractor.name,
                package=discovery.catalogue().offers["extractor", extractor.name].package,
                revision=extractor.revision,
                options=extractor.options.model_dump(mode="json"),
                portable=extractor.is_portable(),
                fit_on_corpus=extractor.fit_on == "corpus",
            )
            for name, extractor in features.extractors.items()
            if name in in_python or (extractor.is_portable() and name in used)
        },
        assets={name: checksum(content) for name, content in assets.items()},
        recipe=recipe.model_dump(mode="json"),
        trained_on=examples.counts,
    )
    files = {folder.GRAPH: file.content}
    for name, extractor in in_python.items():
        files |= folder.pack_state(name, extractor.state)
    return Model(manifest, files | {folder.CARD: card(manifest, files).encode()}, assets)
