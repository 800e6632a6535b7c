"""`train`: from labelled accounts and a recipe to a model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import numpy as np

from userkind import discovery
from userkind.errors import UserkindError, listing
from userkind.files import PathLike
from userkind.inference import Model, Target, folder
from userkind.inference.manifest import Manifest, SavedExtractor
from userkind.plugin import Array, Context, Dense, Head, Sparse, Tensor
from userkind.progress import progress
from userkind.registry import Recipe, checked, load_recipe
from userkind.training.answers import class_probabilities, decide
from userkind.training.card import card
from userkind.training.examples import Examples, accounts_of, with_thinned_copies
from userkind.training.experts import expert_scores, fit_expert
from userkind.training.features import Features, SparseBlock, extractors_of, fit_state
from userkind.training.fusion import Classifier, Filling
from userkind.training.labels import branchings, class_shares, target_of
from userkind.training.onnx_file import computed, serialise
from userkind.training.splits import deal


def train(
    data: Any,
    target: str | Sequence[str],
    *,
    labels: PathLike | None = None,
    recipe: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    group: str | None = None,
    weights: str | None = None,
) -> Model:
    """Learn the labels in one or more `target` columns. Keep the result with `Model.save`.

    `data` is one or more paths, or whatever `Model.predict` takes. `recipe` is a name or a file,
    and `settings` changes it, as in {"head": "svm"}. Accounts that share a value in the column
    `group` stay on one side of every inner split. The column `weights` says how much each counts.
    """
    chosen = load_recipe(recipe, settings or {})
    accounts = accounts_of(data, labels, max_posts(chosen))
    return fit(Examples.of(accounts, target, group, weights=weights), chosen)


def max_posts(recipe: Recipe) -> int:
    """How many of each account's posts to read for this recipe. Checks its options, too."""
    _head(recipe)
    return max(extractor.max_posts for extractor in extractors_of(recipe).values())


def fit(examples: Examples, recipe: Recipe) -> Model:
    targets = {n: target_of(n, labels, recipe.parents) for n, labels in examples.labels.items()}
    extractors = extractors_of(recipe)
    for name, extractor in extractors.items():
        fit_state(name, extractor, examples.accounts, examples.corpus)
    features = Features(extractors)
    lesson = _Lesson(examples, targets, recipe, features)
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
    return _model(features, outputs, targets, examples, recipe)


class _Lesson:
    """The training rows: first the `whole` examples, then each thinned copy of them."""

    def __init__(
        self, examples: Examples, targets: Mapping[str, Target], recipe: Recipe, features: Features
    ) -> None:
        self._recipe, self._features = recipe, features
        training = recipe.training
        copies = training.thinned_copies
        self._fields = {f for name in recipe.extractors for f in features.extractors[name].fields}
        self._accounts = with_thinned_copies(examples.accounts, self._fields, copies, training.seed)
        self.whole = np.arange(len(self._accounts)) < len(examples)
        folds = deal(examples.strata, examples.groups, training.inner_folds, training.seed)
        self.folds = np.tile(folds, copies + 1)
        self.weights = np.tile(examples.weights / examples.weights.mean(), copies + 1)
        self.weights[~self.whole] /= max(copies, 1)
        self.choices = [
            replace(choice, y=np.tile(choice.y, copies + 1))
            for name, target in targets.items()
            for choice in branchings(name, target, examples.labels[name])
        ]

    def modalities(self) -> tuple[Tensor, Array, list[bool]]:
        """Every modality's columns: in the graph, for these rows, and whether zeros fill them."""
        features, training = self._features, self._recipe.training
        tensors, blocks, with_zeros, experts = [], [], [], {}
        for name in progress(self._recipe.extractors, "Extracting features"):
            output, found = features.extractors[name].output, features.extract(name, self._accounts)
            if isinstance(found, SparseBlock) and isinstance(output, Sparse):
                if found.present.any():
                    rows = self.choices, self.folds, self.weights, self.whole
                    experts[name] = fit_expert(found, output.vectors, *rows, training)
            elif isinstance(found, np.ndarray) and not np.isnan(found).all():
                tensors.append(features.dense[name])
                blocks.append(found)
                with_zeros += [isinstance(output, Dense) and output.fill == "zeros"] * output.width
        if experts:
            tensors.append(expert_scores([*experts.values()], [features.bags[n] for n in experts]))
            blocks += [expert.held_out for expert in experts.values()]
        if not blocks:
            raise UserkindError(
                f"No labelled account has a field that the recipe {self._recipe.name} reads: "
                f"{listing(sorted(self._fields))}. See what is read with `userkind inspect`."
            )
        values = np.hstack(blocks)
        with_zeros += [False] * (values.shape[1] - len(with_zeros))
        return features.graph.concat(tensors, axis=1), values, with_zeros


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
) -> Model:
    shapes: dict[str, list[int | str]] = {}
    for name, target in targets.items():
        shapes[f"{name}:probabilities"] = ["accounts", len(target.classes)]
        shapes[f"{name}:answer"] = ["accounts"]
    file = serialise(features.graph, outputs, shapes)
    stock, in_python = features.feeding(file)
    manifest = Manifest(
        name=recipe.name,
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
            if extractor.is_portable() or name in in_python
        },
        recipe=recipe.model_dump(mode="json"),
        trained_on={
            name: dict(Counter(filter(None, labels)).most_common())
            for name, labels in examples.labels.items()
        },
    )
    files = {folder.GRAPH: file.content}
    for name, extractor in in_python.items():
        files |= folder.pack_state(name, extractor.state)
    return Model(manifest, files | {folder.CARD: card(manifest, files).encode()})
