"""`evaluate`: scores for a recipe by cross-validation, or for a trained model."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from userkind.errors import UserkindError, listing
from userkind.files import PathLike
from userkind.inference import Model, load
from userkind.registry import load_recipe
from userkind.training.ablation import Row, compare, of_answers, table
from userkind.training.baselines import trained_baselines
from userkind.training.examples import Examples, accounts_of
from userkind.training.fitting import warn_of_gaps
from userkind.training.folds import check_groups, tested_folds, with_folds
from userkind.training.journal import Journal
from userkind.training.kit import needs_of
from userkind.training.labels import label_key
from userkind.training.outcomes import outcomes
from userkind.training.scores import Scores
from userkind.training.trials import Trials

log = logging.getLogger("userkind")

_FOLDS = 5


@dataclass(frozen=True)
class Evaluation:
    """The `Scores` of each target, and how they were got. `print` it, or take `to_dict()`."""

    targets: dict[str, Scores]
    method: str
    ablation: dict[str, list[Row]] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value}

    def __str__(self) -> str:
        shown = self.targets | {name: table(rows) for name, rows in self.ablation.items()}
        parts = [f"{name}\n{'=' * len(name)}\n{body}" for name, body in shown.items()]
        return "\n\n".join([*parts, self.method])


def evaluate(
    data: Any,
    target: str | Sequence[str],
    *,
    labels: Any = None,
    model: Model | PathLike | None = None,
    recipe: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    assets: Mapping[str, PathLike] | None = None,
    folds: int | str | None = None,
    test_fold: int | str | None = None,
    group: str | None = None,
    ablate: bool = False,
    unseen: bool = False,
    device: str = "auto",
) -> Evaluation:
    """Score a trained `model`, or else a recipe that is fitted anew for each fold.

    `folds` is a number of stratified folds (five by default) or a column that holds them.
    `test_fold` scores one fold only: by default, of the column `fold`. `ablate` also scores
    baselines, and each modality alone, by head. With `unseen`, graphs and word vectors are learned
    without the tested accounts. The rest is as for `train`.
    """
    if model is not None and (recipe is not None or settings or ablate or unseen):
        raise UserkindError(
            "Give a trained model or a recipe, not both. "
            "--set, --ablate and --unseen need a recipe."
        )
    chosen = load_recipe(recipe, settings, assets)
    trained = model if model is None or isinstance(model, Model) else load(model, assets, device)
    recipes = [chosen, *(trained_baselines(chosen, device).values() if ablate else ())]
    needs = (trained.fields, trained.max_posts) if trained else needs_of(recipes, device)
    accounts = accounts_of(data, labels, *needs)
    if folds is None and test_fold is not None and "fold" in map(label_key, accounts.columns):
        folds = "fold"
    examples = Examples.of(accounts, target, group, folds if isinstance(folds, str) else None)
    if not trained or folds is not None or test_fold is not None:
        examples = with_folds(examples, _FOLDS if folds is None else folds, chosen.training.seed)
    tested = tested_folds(examples, test_fold)
    scored = examples.where(np.isin(examples.folds, tested))
    if empty := [name for name, counts in scored.counts.items() if not counts]:
        raise UserkindError(f"No account in fold {test_fold} has a label in {empty[0]}.")
    if trained:
        return Evaluation(_as_it_is(trained, scored), _method(trained, True, tested, folds))

    if isinstance(folds, str):
        check_groups(examples, folds, group)
    if len(set(examples.folds)) < 2:
        raise UserkindError("The labelled accounts lie in one fold only: none is left to train on.")
    with Journal() as journal:
        trials = Trials(examples, tested, chosen, device, unseen, journal)
        found, last = trials.run(chosen, answers_only=ablate)
        warn_of_gaps(last, examples, chosen, trials.kit)
        method = _method(last, False, tested, folds, unseen)
        if not ablate:
            return Evaluation({name: Scores.of(own) for name, own in found.items()}, method)
        scores = of_answers(found)
        rows, notes = compare(trials, scores)
    return Evaluation(scores, " ".join([method, *notes]), rows)


def _as_it_is(model: Model, examples: Examples) -> dict[str, Scores]:
    if model.manifest.trained_on == examples.counts:
        log.warning("These look like the model's own training accounts, so the scores flatter it.")
    return {n: Scores.of(list(outcomes(model, examples, n, check=True))) for n in examples.labels}


def _method(
    model: Model, as_given: bool, tested: list[str], folds: int | str | None, unseen: bool = False
) -> str:
    source = f'the column "{folds}"' if isinstance(folds, str) else "a stratified split"
    where = f"{'folds' if len(tested) > 1 else 'fold'} {listing(tested)} of {source}"
    if as_given:
        return (
            f'The model "{model.name}" as it is, on {where if any(tested) else "every account"}. '
            "The scores hold only if it was not trained on them."
        )
    method = f'The recipe "{model.name}", fitted anew for {where}.'
    if shared := [name for name, saved in model.manifest.extractors.items() if saved.fit_on_corpus]:
        where = "all accounts but the tested ones" if unseen else "all accounts, tested ones too"
        method += f" Fitted without labels on {where}: {listing(shared)}."
    return method
