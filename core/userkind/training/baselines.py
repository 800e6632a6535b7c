"""What a recipe is compared with: the commonest label, fixed classifiers, and other recipes."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from userkind import discovery
from userkind.accounts import Accounts
from userkind.devices import resolve
from userkind.files import shipped
from userkind.inference import load
from userkind.inference.manifest import UNKNOWN
from userkind.plugin import Context
from userkind.registry import Baseline, Recipe, Training, configured
from userkind.training.answers import columns_of
from userkind.training.examples import Examples
from userkind.training.features import Features
from userkind.training.labels import label_key
from userkind.training.scores import Outcome


def baseline_outcomes(
    examples: Examples, recipe: Recipe
) -> Iterator[tuple[str, str, list[Outcome], str]]:
    """A target, a baseline's name, its outcomes and its note, if it can give any such label."""

    def against(target: str, answers: Sequence[str]) -> list[Outcome]:
        rows = zip(examples.labels[target], answers, examples.folds, strict=True)
        return [Outcome(label, answer, None, fold) for label, answer, fold in rows if label]

    for target, counts in examples.counts.items():
        commonest = next(iter(counts))
        yield target, f"Majority ({commonest})", against(target, [commonest] * len(examples)), ""
        for name, baseline in recipe.baselines.items():
            labels = {
                answer: label
                for answer, spellings in baseline.answers.items()
                for label in reversed(counts)
                if label_key(label) in map(label_key, spellings)
            }
            if labels:
                answers = [
                    labels.get(a, UNKNOWN) for a in _answers(name, baseline, examples.accounts)
                ]
                yield target, name, against(target, answers), baseline.note


def trained_baselines(recipe: Recipe, device: str) -> dict[str, Recipe]:
    """A recipe for each baseline that learns from the labels."""
    plain = Training(seed=recipe.training.seed, thinned_copies=0)
    return {
        name: Recipe(
            name=name, extractors={"baseline": b.train}, parents=recipe.parents, training=plain
        )
        for name, b in recipe.baselines.items()
        if b.train and b.device in (None, resolve(device))
    }


def _answers(name: str, baseline: Baseline, accounts: Accounts) -> list[str]:
    if baseline.use is None:
        own = shipped(f"models/{baseline.model}")
        model = load(own if own.is_dir() else Path(str(baseline.model)))
        return list(model.predict(accounts)[next(iter(model.targets))])
    features = Features({name: configured(discovery.extractor(baseline.use), name, {}, Context())})
    names = list(baseline.answers)
    columns = columns_of(name, features, names)
    values = np.nan_to_num(np.asarray(features.extract(name, accounts))[:, columns])
    return [names[row.argmax()] if row.max() > 0 else UNKNOWN for row in values]
