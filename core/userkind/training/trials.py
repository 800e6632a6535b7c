"""Cross-validation: a recipe, or parts of it, fitted anew for each tested fold."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
from joblib import Parallel, delayed

from userkind.accounts import Accounts
from userkind.inference import Model
from userkind.inference.encoding import gaps_reported
from userkind.plugin import Backbone, JointHead
from userkind.progress import progress
from userkind.registry import Recipe
from userkind.threads import cores, hush_process_pools
from userkind.training.examples import Examples
from userkind.training.fitting import fit
from userkind.training.journal import Journal
from userkind.training.kit import Kit, extractors_of, head_of
from userkind.training.outcomes import outcomes
from userkind.training.scores import Outcome

_WORTH_PROCESSES = 2_000  # examples; with fewer, starting the processes takes most of the gain

_Trial = tuple[dict[str, list[Outcome]], Model]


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
        for trial in progress(self._each(recipe, answers_only, guess), "Folds", len(self.tested)):
            own, model = trial
            for name in found:
                found[name] += own[name]
        return found, model

    def _each(self, recipe: Recipe, answers_only: bool, guess: bool) -> Iterable[_Trial]:
        """A fit keeps one core busy, unless it runs networks. So folds get a process each."""
        is_plain = not isinstance(head_of(recipe), JointHead) and not any(
            isinstance(own, Backbone) or own.fit_on == "corpus"
            for own in extractors_of(self.recipe).values()
        )
        is_worth_it = is_plain and len(self.examples) >= _WORTH_PROCESSES
        hush_process_pools()
        pool = Parallel(min(cores(), len(self.tested)) if is_worth_it else 1, return_as="generator")
        trials: Iterable[_Trial] = pool(
            delayed(_trial)(
                *self._split(fold, is_plain), recipe, self._kit(fold), answers_only, guess
            )
            for fold in self.tested
        )
        return trials

    def _split(self, fold: str, without_corpus: bool = False) -> tuple[Examples, Examples]:
        examples = (
            replace(self.examples, corpus=Accounts({}, 0)) if without_corpus else self.examples
        )
        held = np.array(examples.folds) == fold
        return examples.where(~held), examples.where(held)

    def _kit(self, fold: str) -> Kit:
        if (key := fold if self.unseen else None) not in self._kits:
            seen = self._split(fold)[0].unaware_of(self.examples) if self.unseen else self.examples
            self._kits[key] = Kit.of(self.recipe, seen, self.device, self.journal)
        return self._kits[key]


def _trial(
    known: Examples, held: Examples, recipe: Recipe, kit: Kit, answers_only: bool, guess: bool
) -> _Trial:
    with gaps_reported(quietly=True):  # the kit has named them
        model = fit(known, recipe, kit, answers_only)
        return {name: [*outcomes(model, held, name, guess=guess)] for name in known.labels}, model
