"""Cross-validation: a recipe, or parts of it, fitted anew for each tested fold."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from userkind.inference import Model
from userkind.inference.encoding import gaps_reported
from userkind.progress import progress
from userkind.registry import Recipe
from userkind.training.examples import Examples
from userkind.training.fitting import fit
from userkind.training.journal import Journal
from userkind.training.kit import Kit
from userkind.training.outcomes import outcomes
from userkind.training.scores import Outcome


@dataclass(frozen=True)
class Trials:
    """The folds share one kit; or, if the tested accounts are to be `unseen`, each has its own."""

    examples: Examples
    tested: list[str]
    recipe: Recipe
    device: str
    unseen: bool
    journal: Journal
    _kits: dict[str | None, Kit] = field(default_factory=dict, init=False)

    @property
    def kit(self) -> Kit:
        """That of the last fold."""
        return self._kit(self.tested[-1])

    def of(self, recipe: Recipe) -> Trials:
        """The same folds, for a recipe with other extractors."""
        return replace(self, recipe=recipe)

    def run(
        self, recipe: Recipe, answers_only: bool, guess: bool = False
    ) -> tuple[dict[str, list[Outcome]], Model]:
        """Each target's outcomes in the tested folds, and the model of the last."""
        found: dict[str, list[Outcome]] = {name: [] for name in self.examples.labels}
        for fold in progress(self.tested, "Folds"):
            kit, (known, held) = self._kit(fold), self._split(fold)
            with gaps_reported(quietly=True):  # the kit has named them
                model = fit(known, recipe, kit, answers_only)
                for name, own in found.items():
                    own += outcomes(model, held, name, guess=guess)
        return found, model

    def _split(self, fold: str) -> tuple[Examples, Examples]:
        held = np.array(self.examples.folds) == fold
        return self.examples.where(~held), self.examples.where(held)

    def _kit(self, fold: str) -> Kit:
        if (key := fold if self.unseen else None) not in self._kits:
            seen = self._split(fold)[0].unaware_of(self.examples) if self.unseen else self.examples
            self._kits[key] = Kit.of(self.recipe, seen, self.device, self.journal)
        return self._kits[key]
