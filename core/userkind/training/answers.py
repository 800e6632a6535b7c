"""The end of the graph: from the heads' probabilities and the recipe's rules to an answer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from userkind.errors import UserkindError, listing
from userkind.inference import Target
from userkind.inference.manifest import UNKNOWN
from userkind.plugin import Dense, Tensor
from userkind.registry import Recipe, Verdict
from userkind.training.features import Features
from userkind.training.labels import label_key


@dataclass(frozen=True)
class Fused:
    """What a head adds to the graph. `nothing` marks the accounts that lack every input.

    `used` are the extractors that had any, and `scores` are for the manifest.
    """

    probabilities: dict[str, Tensor]
    nothing: Tensor
    used: list[str]
    attention: dict[str, Tensor] = field(default_factory=dict)
    scores: dict[str, Any] = field(default_factory=dict)


def decide(
    target: Target, probabilities: Tensor, nothing: Tensor, recipe: Recipe, features: Features
) -> tuple[Tensor, Tensor]:
    """The final probabilities, and the place of the answer in `target.answers`.

    Each account falls under the first case that holds: a rule's verdict, having `nothing` to go
    on, or the ordinary one. A case is two matrices that take the heads' probabilities: `moves` to
    the final ones, and `votes` to a vote for each answer.
    """
    g, classes, answers = features.graph, len(target.classes), len(target.answers)
    holds: list[Tensor] = []
    cases: list[tuple[np.ndarray, np.ndarray]] = []
    for name, rule in recipe.rules.items():
        columns = columns_of(name, features, list(rule.answers))
        found = [_verdict(target, verdict, rule.against) for verdict in rule.answers.values()]
        if applying := [column for column, case in zip(columns, found, strict=True) if case]:
            holds.append(features.dense[name].select(applying) > 0)
            cases += filter(None, found)
    for_unknown = np.eye(answers)[[target.answers.index(UNKNOWN)] * classes]
    holds += [nothing, ~nothing]
    cases += [(np.eye(classes), for_unknown), (np.eye(classes), np.eye(classes, answers))]

    case = _first_largest(g.concat(holds, axis=1).astype(np.float32))
    matrices = g.constant([np.hstack(pair) for pair in cases], np.float32).apply("Gather", case)
    both = (probabilities.reshape(-1, 1, classes) @ matrices).reshape(-1, classes + answers)
    moved, votes = both.select(range(classes)), both.select(range(classes, classes + answers))
    return moved / moved.sum(1), _first_largest(votes)


def _first_largest(rows: Tensor) -> Tensor:
    return rows.apply("ArgMax", dtype=np.int64, axis=1, keepdims=0)


def _verdict(
    target: Target, verdict: Verdict, against: Sequence[str]
) -> tuple[np.ndarray, np.ndarray] | None:
    """The case in which an answer gets all that its family has. None if it is in no family here."""
    family = {label_key(name): name for pair in target.parents.items() for name in pair}
    if (answer := family.get(label_key(verdict.answer))) is None:
        return None
    parent = target.parents[answer] if answer in target.classes else answer
    members = np.array(target.membership())
    giving, receiving = (members[:, target.answers.index(name)] for name in (parent, answer))
    moves, votes = np.eye(len(members)), np.eye(*members.shape)
    moves[giving] = receiving / receiving.sum()
    votes[giving] = np.eye(len(target.answers))[target.answers.index(answer)]
    rivals = set(map(label_key, against))
    doubted = [any(label_key(n) in rivals for n in target.lineage(c)) for c in target.classes]
    moves[doubted] /= verdict.odds
    votes[doubted] /= verdict.odds
    return moves, votes


def columns_of(name: str, features: Features, wanted: Sequence[str]) -> list[int]:
    output = features.extractors[name].output
    offered = output.columns if isinstance(output, Dense) else ()
    if absent := [column for column in wanted if column not in offered]:
        raise UserkindError(
            f"The extractor {name} has no column {absent[0]}. Its columns are: {listing(offered)}."
        )
    return [offered.index(column) for column in wanted]
