"""A column of labels as a tree of classes, and the choices that a model must learn."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from userkind.accounts import Accounts
from userkind.errors import UserkindError, listing
from userkind.fields import NO_VALUE, UNSURE
from userkind.inference.manifest import UNKNOWN, Target

MAX_CLASSES = 100
# "none" and "-" are real classes in many coding schemes.
_UNLABELLED = NO_VALUE - {"none", "-"} | {UNKNOWN, UNSURE}

Labels = list[str | None]


@dataclass(frozen=True)
class Branching:
    """One choice among siblings. `y` is each account's child, or -1 where that is not known."""

    target: str
    children: tuple[str, ...]
    y: NDArray[np.intp]


def label_key(label: str) -> str:
    """What two spellings of one label share."""
    key = normalize("NFKC", _tidied(label)).casefold()
    return re.sub(r"(?<=[^\W\d])\.$", "", key)  # a full stop that a phone added


def _tidied(label: str) -> str:
    # A column of numbers that has a gap is saved with 1.0 for 1.
    return re.sub(r"^(-?\d+)\.0+$", r"\1", " ".join(label.replace("\u200b", "").split()))


def read_labels(accounts: Accounts, column: str) -> Labels:
    """Each account's label, spelled as it most often is."""
    cells, counts = accounts.texts(column), Counter[str]()
    for cell, count in (typed := Counter(cells)).items():
        counts[_tidied(cell)] += count
    spellings: dict[str, str | None] = dict.fromkeys(_UNLABELLED)
    for spelling, _ in counts.most_common():
        spellings.setdefault(label_key(spelling), spelling)
    meanings = {cell: spellings[label_key(cell)] for cell in typed}
    labels = [meanings[cell] for cell in cells]
    if not any(labels):
        raise UserkindError(f"No account has a label in the column {column}.")
    return labels


def target_of(column: str, labels: Labels, families: Mapping[str, Sequence[str]]) -> Target:
    """The classes among these labels. A recipe's parent counts once two of its children occur."""
    names = {label_key(label): label for label in sorted(set(filter(None, labels)))}
    _check_classes(column, list(names.values()))
    parents: dict[str, str] = {}
    for _ in families:  # again, since a parent may itself be a child
        for parent, children in families.items():
            found = [names[key] for key in map(label_key, children) if key in names]
            if len(found) > 1:
                parents |= dict.fromkeys(found, names.setdefault(label_key(parent), parent))
    for name in parents:
        above: str | None = name
        for _ in parents:
            above = parents.get(above or "")
        if above in parents:
            raise UserkindError(f"In the recipe's parents, {above} lies within itself.")
    return Target(tuple(name for name in names.values() if name not in parents.values()), parents)


def branchings(column: str, target: Target, labels: Labels, flat: bool) -> Iterator[Branching]:
    """A choice below the root and below each parent; or, if `flat`, one among all the classes."""
    parents = None, *dict.fromkeys(target.parents.values())
    for children in [target.classes] if flat else map(target.children, parents):
        places = {
            answer: children.index(step)
            for answer in target.answers
            for step in target.lineage(answer)
            if step in children
        }
        if len(children) > 1:
            y = np.array([places.get(label or "", -1) for label in labels], dtype=np.intp)
            yield Branching(column, children, y)


def class_shares(
    target: Target, labels: Labels, weights: Iterable[float] = ()
) -> NDArray[np.float64]:
    """How common each class is among these labels."""
    counts: defaultdict[str, float] = defaultdict(float)
    for label, weight in zip(labels, chain(weights, repeat(1)), strict=False):
        if label:
            counts[label] += float(weight)
    return target.shares(counts)


def _check_classes(column: str, names: list[str]) -> None:
    if len(names) < 2:
        raise UserkindError(
            f"Training needs at least two classes, and the training accounts' {column} has: "
            f"{listing(names)}."
        )
    if len(names) > MAX_CLASSES:
        raise UserkindError(
            f"{column} has {len(names):,} different values ({listing(names, 3)}), and a target "
            f"may have {MAX_CLASSES} classes. Is it the column of labels?"
        )
