"""The rows that experts and heads learn from, and the choices that they must learn."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from userkind.inference import Target
from userkind.registry import Training
from userkind.training.examples import Examples
from userkind.training.labels import branchings
from userkind.training.splits import deal
from userkind.training.thinning import telling_fields, with_copy_lacking, with_thinned_copies


class Lesson:
    """The training rows: first the `size` examples `whole`, then each thinned copy of them.

    `questions` has a column for each score of an expert: one for a choice of two, and one for each
    child otherwise. It holds 1 for yes, 0 for no, and -1 where a row's label does not tell.
    """

    def __init__(
        self,
        examples: Examples,
        targets: Mapping[str, Target],
        fields: Collection[str],
        training: Training,
        thinned: bool = True,
    ) -> None:
        self.examples, self.fields, self.training = examples, fields, training
        self.targets = targets
        copies, self.size = training.thinned_copies * thinned, len(examples)
        weights = examples.weights / examples.weights.mean()
        if thinned and (telling := telling_fields(examples, fields, training)):
            self.accounts, shares = with_copy_lacking(examples.accounts, fields, telling)
            self.weights, copies = np.tile(weights, 2) * shares, 1
        else:
            self.accounts = with_thinned_copies(examples.accounts, fields, copies, training.seed)
            self.weights = np.r_[weights, np.tile(weights / max(copies, 1), copies)]
        self.whole = np.arange(len(self.accounts)) < self.size
        self.folds = self.dealt(training.inner_folds)
        flat = training.fusion == "plain"
        self.choices = [
            replace(choice, y=np.tile(choice.y, copies + 1))
            for name, target in targets.items()
            for choice in branchings(name, target, examples.labels[name], flat)
        ]
        self.questions = np.column_stack(
            [
                np.where(choice.y < 0, -1, choice.y == child)
                for choice in self.choices
                for child in ([1] if len(choice.children) == 2 else range(len(choice.children)))
            ]
        )

    def dealt(self, count: int) -> NDArray[np.intp]:
        """A fold for each row, the same for an example's copies."""
        folds = deal(self.examples.strata, self.examples.groups, count, self.training.seed)
        return np.tile(folds, len(self.accounts) // self.size)
