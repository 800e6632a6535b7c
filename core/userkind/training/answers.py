"""The end of the graph: from the heads' probabilities and the recipe's rules to an answer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import mul

import numpy as np

from userkind.errors import UserkindError, listing
from userkind.inference import Target
from userkind.plugin import Dense, Tensor
from userkind.registry import Recipe
from userkind.training.features import Features
from userkind.training.labels import label_key


def class_probabilities(target: Target, choices: Mapping[tuple[str, ...], Tensor]) -> Tensor:
    """Each class's probability: the product of the choices on the way down to it."""
    factors = []
    for children, probabilities in choices.items():
        picks = np.array([[c in target.lineage(name) for name in target.classes] for c in children])
        factors.append(probabilities.linear(picks, ~picks.any(axis=0)))
    return reduce(mul, factors)


def decide(
    target: Target, probabilities: Tensor, nothing: Tensor, recipe: Recipe, features: Features
) -> tuple[Tensor, Tensor]:
    """The final probabilities, and the place of the answer in `target.answers`.

    The first rule that fires gives its answer all that its parent had. Where none fires and an
    account has `nothing`, the answer is unknown.
    """
    g, classes = features.graph, len(target.classes)
    neutral = np.hstack([np.eye(classes), np.eye(classes, len(target.answers))])
    undecided = neutral.copy()
    undecided[:, -1] = 2
    # The strongest trigger picks an account's effect. A rule's is 1, and these two are weaker.
    effects, triggers = [neutral, undecided], [nothing.astype(np.float32) * [0, 0.5] + [0.25, 0]]
    for name, rule in recipe.rules.items():
        columns = _columns(name, features, list(rule.answers))
        verdicts = {
            column: _effect(target, answer, verdict.odds)
            for column, verdict in zip(columns, rule.answers.values(), strict=True)
            if (answer := _nearest(target, verdict.answer, recipe))
        }
        if verdicts:
            effects += verdicts.values()
            triggers.append((features.dense[name].select(list(verdicts)) > 0).astype(np.float32))
    case = g.concat(triggers, axis=1).apply("ArgMax", dtype=np.int64, axis=1, keepdims=0)
    effect = g.constant(effects, np.float32).apply("Gather", case)
    result = (probabilities.reshape(-1, 1, classes) @ effect).reshape(-1, neutral.shape[1])
    ruled, votes = (
        result.select(part) for part in (range(classes), range(classes, len(neutral.T)))
    )
    return ruled / ruled.sum(1), votes.apply("ArgMax", dtype=np.int64, axis=1, keepdims=0)


def _effect(target: Target, answer: str, odds: float) -> np.ndarray:
    """What a verdict does: a matrix from classes to classes, and beside it to votes for answers."""
    scope = target.parents.get(answer, answer) if answer in target.classes else answer
    members = np.array(target.membership())
    inside, receiving = (members[:, target.answers.index(name)] for name in (scope, answer))
    moves, votes = np.eye(len(members)), np.eye(*members.shape)
    moves[inside] = odds * receiving / receiving.sum()
    votes[inside] = odds * np.eye(len(target.answers))[target.answers.index(answer)]
    return np.hstack([moves, votes])


def _nearest(target: Target, answer: str, recipe: Recipe) -> str | None:
    """The target's own name for a verdict or for its parent, if it has either."""
    names = {label_key(name): name for name in target.answers[:-1]}
    parents = [parent for parent, children in recipe.parents.items() if answer in children]
    return next((names[key] for key in map(label_key, (answer, *parents)) if key in names), None)


def _columns(rule: str, features: Features, wanted: Sequence[str]) -> list[int]:
    output = features.extractors[rule].output
    offered = output.columns if isinstance(output, Dense) else ()
    if absent := [name for name in wanted if name not in offered]:
        raise UserkindError(
            f"The rule {rule} has no column {absent[0]}. Its columns are: {listing(offered)}."
        )
    return [offered.index(name) for name in wanted]
