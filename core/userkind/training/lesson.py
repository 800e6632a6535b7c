"""The rows that the heads learn from, and each modality's columns for them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from userkind.errors import UserkindError, listing
from userkind.inference import Target
from userkind.plugin import Array, Dense, Sparse, Tensor
from userkind.progress import progress
from userkind.registry import Recipe
from userkind.training.examples import Examples, with_thinned_copies
from userkind.training.experts import expert_scores, fit_expert
from userkind.training.features import Features, SparseBlock
from userkind.training.labels import branchings
from userkind.training.splits import deal


class Lesson:
    """The training rows: first the `whole` examples, then each thinned copy of them."""

    def __init__(
        self, examples: Examples, targets: Mapping[str, Target], recipe: Recipe, features: Features
    ) -> None:
        self._recipe, self._features = recipe, features
        training = recipe.training
        copies = training.thinned_copies
        self._fields = {f for name in recipe.extractors for f in features.extractors[name].fields}
        self._accounts = with_thinned_copies(examples.accounts, self._fields, copies, training.seed)
        self.used: list[str] = []  # the extractors that `modalities` finds any input for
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
                self.used.append(name)
                with_zeros += [isinstance(output, Dense) and output.fill == "zeros"] * output.width
        if experts:
            self.used += experts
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
