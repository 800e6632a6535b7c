"""`train`: from labelled accounts and a recipe to a model."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from userkind.accounts import Accounts
from userkind.errors import UserkindError, listing, needing
from userkind.files import PathLike
from userkind.in_memory import as_accounts
from userkind.inference import Model, Target
from userkind.inference.encoding import gaps_reported
from userkind.plugin import JointHead, Tensor
from userkind.readers.campaign_file import Campaign, campaign_of
from userkind.registry import Recipe, campaign_recipe, load_recipe
from userkind.training.answers import decide
from userkind.training.examples import Examples, accounts_of, read_if_files
from userkind.training.features import Features
from userkind.training.journal import Journal
from userkind.training.kit import Kit, extractors_of, head_of, needs_of
from userkind.training.labels import class_shares, target_of
from userkind.training.lesson import Lesson
from userkind.training.packing import pack
from userkind.training.stacking import fit_stacked
from userkind.training.testing import amend, asked_at_random, scores_on, tested
from userkind.training.thinning import telling_fields
from userkind.training.weak import teacher
from userkind.training.weak.labelled import WEIGHT, pooled, weakly_labelled

log = logging.getLogger("userkind")

_FEW_LABELS = 20


def train(
    data: Any,
    target: str | Sequence[str] = (),
    *,
    labels: Any = None,
    campaign: Campaign | PathLike | None = None,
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
    `device`: "auto", "cpu" or "cuda". With a `campaign`, its rules stand in for missing labels, and
    the targets are its own.
    """
    if campaign is None and isinstance(data, Accounts):
        campaign = getattr(data, "campaign", None)  # the one that it was read with
    described = None if campaign is None else campaign_of(campaign)
    chosen = load_recipe(recipe or (campaign_recipe() if described else None), settings, assets)
    names = [target] if isinstance(target, str) else list(target)
    fields, max_posts = needs_of([chosen], device)
    if described is None:
        if not names:
            raise UserkindError("Name the column of labels with --target, or give a --campaign.")
        accounts = accounts_of(data, labels, fields, max_posts)
        return _from_labels(accounts, names, group, weights, chosen, device)

    if weights:
        raise UserkindError("A campaign weighs its accounts itself. Leave out --weights.")
    targets = described.chosen(names)
    teachers_fields, teachers_posts = teacher.needs()
    fields, max_posts = fields | teachers_fields, max(max_posts, teachers_posts)
    accounts = read_if_files(data, labels, described)
    if not any(own.fit_on == "corpus" for own in extractors_of(chosen).values()):
        accounts = pooled(accounts, targets, chosen.training.seed)
    accounts = as_accounts(accounts, fields, max_posts)
    return _from_rules(accounts, targets, group, chosen, device)


def _from_labels(
    accounts: Accounts,
    targets: list[str],
    group: str | None,
    weights: str | None,
    recipe: Recipe,
    device: str,
) -> Model:
    examples = Examples.of(accounts, targets, group, weights=weights)
    held = asked_at_random(accounts)[examples.places]
    model = _trained(examples.where(~held), recipe, device)
    return _scored(model, examples.where(held)) if held.any() else model


def _from_rules(
    accounts: Accounts, targets: teacher.Targets, group: str | None, recipe: Recipe, device: str
) -> Model:
    """From a campaign's descriptions of its classes, and from any labels."""
    held = asked_at_random(accounts)
    weak = weakly_labelled(accounts, targets, held, recipe.training.seed)
    examples = Examples.of(weak.accounts, list(targets), group, weights=WEIGHT)
    model = _trained(examples, recipe, device)
    # The weights favour some accounts, so the mix that the model assumes is seen in its answers.
    priors = {
        name: judged.probabilities.mean(axis=0, dtype=float).round(6).clip(1e-6).tolist()
        for name, judged in model.judge(examples.accounts).items()
    }
    # A joint head's own test would be against weak labels.
    amend(model, {"weak": weak.origins, "test": {}}, priors=priors)
    test = weak.tested.take(np.flatnonzero(held))
    answered = [name for name in targets if any(test.values(name))]
    return _scored(model, Examples.of(test, answered)) if answered else model


def _scored(model: Model, unseen: Examples) -> Model:
    amend(model, {"test": scores_on(model, unseen)})
    return model


def _trained(examples: Examples, chosen: Recipe, device: str) -> Model:
    with Journal() as journal:
        kit = Kit.of(chosen, examples, device, journal)
        with gaps_reported(quietly=True):  # the kit has named them
            if isinstance(head := head_of(chosen), JointHead):
                model = tested(examples, head, lambda part: fit(part, chosen, kit))
            else:
                model = fit(examples, chosen, kit)
    warn_of_gaps(model, examples, chosen, kit)
    return model


def warn_of_gaps(model: Model, examples: Examples, recipe: Recipe, kit: Kit) -> None:
    """Name the classes that have few labels, and the fields that all or some of them lack."""
    for target, counts in examples.counts.items():
        if few := [f"{label} ({n})" for label, n in counts.items() if n < _FEW_LABELS]:
            log.warning(
                "In %s, expect little of classes with under %d labels, and check for typos: %s.",
                target,
                _FEW_LABELS,
                listing(few, 10),
            )
    if idle := [name for name in recipe.extractors if name not in model.manifest.extractors]:
        unread = listing(f"{name} ({listing(kit.extractors[name].fields)})" for name in idle)
        log.warning("Not used, since no labelled account gives them any input: %s.", unread)
    telling = telling_fields(examples, kit.fields(recipe), recipe.training)
    if telling and not isinstance(head_of(recipe), JointHead):
        log.warning(
            "Some classes mostly have what others lack: %s. So that a gap does not decide, the "
            "head also learns from each account without that. Scores still gain by the gap.",
            listing(telling),
        )


def fit(examples: Examples, recipe: Recipe, kit: Kit, answers_only: bool = False) -> Model:
    """With `answers_only`, work that changes nothing but the probabilities is left out."""
    targets = {n: target_of(n, labels, recipe.parents) for n, labels in examples.labels.items()}
    _check_columns(targets)
    extractors, head = kit.fitted(recipe, examples.accounts), head_of(recipe)
    thinned = not isinstance(head, JointHead)  # which thins each batch itself
    lesson = Lesson(examples, targets, kit.fields(recipe), recipe.training, thinned)
    tuned = kit.tune(extractors, lesson)
    features = Features(extractors)
    if isinstance(head, JointHead):
        with needing("neural", f"The head {head.name}"):
            from userkind.training.joint import fit_jointly
        fused = fit_jointly(head, recipe, features, lesson, tuned, kit)
    else:
        fused = fit_stacked(recipe, features, lesson, tuned, answers_only)

    outputs: dict[str, Tensor] = {}
    for name, target in targets.items():
        typical = class_shares(target, examples.labels[name])
        probabilities = fused.probabilities[name].where(~fused.nothing, typical)
        final, answer = decide(target, probabilities, fused.nothing, recipe, features)
        outputs |= {f"{name}:probabilities": final, f"{name}:answer": answer}
    return pack(features, outputs, fused, targets, examples, recipe, kit.device)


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
