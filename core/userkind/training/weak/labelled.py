"""Accounts to train a recipe on: those with labels, and many more with a teacher's weak ones."""

import logging
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from userkind.accounts import Accounts
from userkind.errors import UserkindError, listing
from userkind.fields import plain
from userkind.readers import Dataset
from userkind.training.labels import Labels
from userkind.training.weak.learner import sureness
from userkind.training.weak.teacher import POOL, Targets, Teacher, given_labels

log = logging.getLogger("userkind")

WEIGHT = "\0weight"  # no column can be called so
_HALVING = 100  # so many labels halve the weight of a weak one
_LEAST_WEIGHT = 0.1


@dataclass(frozen=True)
class WeaklyLabelled:
    """Each target and `WEIGHT` are columns of `accounts`. `origins` tells how they came about.

    `tested` are the same accounts with the labels that were held out.
    """

    accounts: Accounts
    tested: Accounts
    origins: dict[str, Any]


def pooled(data: Any, targets: Targets, seed: int) -> Any:
    """Of a large dataset, only the accounts that can take part: the others' posts take long."""
    if not isinstance(data, Dataset) or len(data) <= 2 * POOL:
        return data
    columns = [given_labels(data, name, list(own)) for name, own in targets.items()]
    labelled = [place for own in columns for place, label in enumerate(own) if label]
    return data.part(_pool(len(data), labelled, seed).tolist())


def _pool(size: int, labelled: list[int], seed: int) -> NDArray[np.intp]:
    drawn = np.random.default_rng(seed).permutation(size)[:POOL]
    return np.union1d(drawn, labelled).astype(np.intp)


def weakly_labelled(
    accounts: Accounts, targets: Targets, held: NDArray[np.bool_], seed: int
) -> WeaklyLabelled:
    """The labels of the `held` accounts are never seen."""
    given = {name: given_labels(accounts, name, list(own)) for name, own in targets.items()}
    known = {n: {p: v for p, v in enumerate(own) if v and not held[p]} for n, own in given.items()}
    for name, own_classes in targets.items():
        described = [c for c in own_classes.values() if c.keywords or c.sentence or c.organization]
        if not known[name] and not described:
            raise UserkindError(f"{name} has no labels. Give its classes keywords or a sentence.")
    pool = _pool(len(accounts), [place for own in known.values() for place in own], seed)
    teacher = Teacher(accounts.take(pool), targets, seed)

    columns, weights, origins = {}, np.zeros(len(accounts)), {}
    for name, classes in teacher.classes.items():
        columns[name], own_weights = _taught(teacher, name, known[name], pool, len(accounts))
        weights += own_weights
        rules, labelled = list(map(asdict, teacher.rules[name])), len(known[name])
        origins[name] = {"labels": labelled, "weak_labels": len(pool) - labelled, "rules": rules}
        if len({*columns[name]} - {None}) < 2:
            fired = listing(rule["rule"] for rule in rules if rule["coverage"])
            raise UserkindError(
                f"For {name}, every account seems to be of one class. The rules that fire are: "
                f"{fired}. Add keywords that your accounts use, or `label` some of them."
            )
        if absent := [label for label in classes if label not in columns[name]]:
            log.warning("No account seems to be %s, so %s will lack that.", listing(absent), name)
    others = accounts.without(c for c in accounts.columns if plain(c) in map(plain, targets))
    return WeaklyLabelled(
        Accounts(others.columns | columns | {WEIGHT: weights.tolist()}, len(accounts)),
        Accounts(others.columns | given, len(accounts)),
        origins,
    )


def _taught(
    teacher: Teacher, target: str, known: dict[int, str], pool: NDArray[np.intp], size: int
) -> tuple[Labels, np.ndarray]:
    """A label and a weight for each of `size` accounts: the `known`, and guesses in the `pool`."""
    in_pool = {int(np.searchsorted(pool, place)): label for place, label in known.items()}
    scores = np.log(teacher.probabilities(target, in_pool) + 1e-9)
    labels, weights = np.full(size, None), np.zeros(size)
    labels[pool] = np.array(teacher.classes[target], object)[scores.argmax(axis=1)]
    weights[pool] = sureness(scores) * max(_HALVING / (_HALVING + len(known)), _LEAST_WEIGHT)
    labels[list(known)], weights[list(known)] = list(known.values()), 1
    return labels.tolist(), weights
