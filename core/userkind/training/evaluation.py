"""`evaluate`: scores for a recipe by cross-validation, or for a trained model."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from userkind.errors import UserkindError, listing
from userkind.files import PathLike
from userkind.inference import Model, load
from userkind.progress import progress
from userkind.registry import load_recipe
from userkind.training.examples import Examples, accounts_of
from userkind.training.fitting import fit, max_posts, warn_of_gaps
from userkind.training.labels import label_key
from userkind.training.scores import Outcome, Scores
from userkind.training.splits import deal

log = logging.getLogger("userkind")

_FOLDS, _MAX_FOLDS = 5, 100


@dataclass(frozen=True)
class Evaluation:
    """The `Scores` of each target, and how they were got. `print` it, or take `to_dict()`."""

    targets: dict[str, Scores]
    method: str

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        parts = [f"{name}\n{'=' * len(name)}\n{scores}" for name, scores in self.targets.items()]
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
) -> Evaluation:
    """Score a trained `model`, or else a recipe that is fitted anew for each fold.

    `folds` is a number of stratified folds (five by default) or a column that holds them.
    `test_fold` scores one fold only: by default, of the column `fold`. The rest is as for `train`.
    """
    if model is not None and (recipe is not None or settings):
        raise UserkindError("Give a trained model or a recipe with its settings, not both.")
    chosen = load_recipe(recipe, settings, assets)
    trained = model if model is None or isinstance(model, Model) else load(model, assets)
    accounts = accounts_of(data, labels, trained.max_posts if trained else max_posts(chosen))
    if folds is None and test_fold is not None and "fold" in map(label_key, accounts.columns):
        folds = "fold"
    examples = Examples.of(accounts, target, group, folds if isinstance(folds, str) else None)
    if not trained or folds is not None or test_fold is not None:
        examples = _with_folds(examples, _FOLDS if folds is None else folds, chosen.training.seed)
    if isinstance(folds, str) and not trained:
        _check_groups(examples, folds, group)
    places = np.array(examples.folds)

    outcomes: dict[str, list[Outcome]] = {name: [] for name in examples.labels}
    tested = _tested(examples, test_fold)
    if not trained and len(set(examples.folds)) < 2:
        raise UserkindError("The labelled accounts lie in one fold only: none is left to train on.")
    for fold in progress(tested, "Folds"):
        used = trained or fit(examples.where(places != fold), chosen)
        for name, found in outcomes.items():
            found += _outcomes(used, examples.where(places == fold), name, check=bool(trained))
    if empty := [name for name, found in outcomes.items() if not found]:
        raise UserkindError(f"No account in fold {test_fold} has a label in {empty[0]}.")
    if not trained:
        warn_of_gaps(used, examples, chosen)
    elif trained.manifest.trained_on == examples.counts:
        log.warning("These look like the model's own training accounts, so the scores flatter it.")
    scores = {name: Scores.of(found) for name, found in outcomes.items()}
    return Evaluation(scores, _method(used, bool(trained), tested, folds))


def _method(model: Model, as_given: bool, tested: list[str], folds: int | str | None) -> str:
    source = f'the column "{folds}"' if isinstance(folds, str) else "a stratified split"
    where = f"{'folds' if len(tested) > 1 else 'fold'} {listing(tested)} of {source}"
    if as_given:
        return (
            f'The model "{model.name}" as it is, on {where if any(tested) else "every account"}. '
            "The scores hold only if it was not trained on them."
        )
    method = f'The recipe "{model.name}", fitted anew for {where}.'
    if shared := [name for name, saved in model.manifest.extractors.items() if saved.fit_on_corpus]:
        method += f" Fitted without labels on all accounts, tested ones too: {listing(shared)}."
    return method


def _with_folds(examples: Examples, folds: int | str, seed: int) -> Examples:
    if not isinstance(folds, str):
        if not 2 <= folds <= _MAX_FOLDS:
            raise UserkindError(f"The number of folds is from 2 to {_MAX_FOLDS}, not {folds}.")
        dealt = deal(examples.strata, examples.groups, folds, seed)
        examples = replace(examples, folds=[str(fold) for fold in dealt])
    names = list(map(label_key, examples.folds))
    if not all(names):
        raise UserkindError(
            f"{names.count(''):,} labelled accounts have no fold in the column {folds}. "
            "Fill it in, or give a number of folds."
        )
    if len(set(names)) > _MAX_FOLDS:
        raise UserkindError(f"The column {folds} holds over {_MAX_FOLDS} folds. Is it a --group?")
    return replace(examples, folds=names)


def _check_groups(examples: Examples, column: str, group: str | None) -> None:
    """A column of folds may part what `deal` keeps together."""
    homes = Counter(group for group, _ in set(zip(examples.groups, examples.folds, strict=True)))
    if parted := sum(count > 1 for count in homes.values()):
        problem = (
            f"The column {column} parts rows that share {f'a {group}, ' if group else ''}a handle "
            f"or an id ({parted:,} times), which inflates the scores. Give a number of folds."
        )
        if group:
            raise UserkindError(problem)
        log.warning(problem)


def _tested(examples: Examples, test_fold: int | str | None) -> list[str]:
    present = sorted(set(examples.folds), key=lambda fold: (len(fold), fold))
    if test_fold is None:
        return present
    if (wanted := label_key(str(test_fold))) not in present:
        raise UserkindError(f"There is no fold {test_fold}. The folds are: {listing(present)}.")
    return [wanted]


def _outcomes(model: Model, examples: Examples, column: str, check: bool) -> Iterator[Outcome]:
    name = _target_for(model, column)
    target = model.targets[name]
    spellings = {label_key(answer): answer for answer in target.answers}
    labels = [label and spellings.get(label_key(label), label) for label in examples.labels[column]]
    found = set(filter(None, labels))
    if check and (foreign := sorted(found - set(target.answers))):
        problem = (
            f"The model never answers {listing(foreign, 5)}, which {column} holds. "
            f"Its answers are: {listing(target.answers)}."
        )
        if len(foreign) == len(found):
            raise UserkindError(problem)
        log.warning("%s These accounts count as errors.", problem)
    # Labels that stop at the parents ask the coarse question, of every account.
    coarse = bool(found & {*target.parents.values()}) and not found & {*target.parents}
    rows = model.predict(examples.accounts, coarse=coarse)
    for label, fold, row in zip(labels, examples.folds, rows, strict=True):
        if label is None:
            continue
        answer, confidence = row[name], row[f"{name}_confidence"]
        if label in target.lineage(answer)[1:]:
            inside = (c for c in target.classes if label in target.lineage(c))
            answer, confidence = label, sum(row[f"{name}_{child}"] for child in inside)
        yield Outcome(label, answer, confidence, fold)


def _target_for(model: Model, column: str) -> str:
    alike = [name for name in model.targets if label_key(name) == label_key(column)]
    if len(model.targets) > 1 and not alike:
        raise UserkindError(
            f"The model has no target {column}. Its targets are: {listing(model.targets)}."
        )
    return (alike or list(model.targets))[0]
