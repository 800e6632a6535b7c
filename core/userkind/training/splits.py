"""Dealing accounts into folds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from userkind.errors import UserkindError

Rows = NDArray[np.bool_]

_TURNS = 60  # of which halves, thirds, quarters and fifths are whole numbers


def deal(strata: Sequence[str], groups: Sequence[int], count: int, seed: int) -> NDArray[np.intp]:
    """A fold for each account, with the strata spread evenly and each group kept together."""
    members: dict[int, list[int]] = {}
    for place in np.random.default_rng(seed).permutation(len(strata)).tolist():
        members.setdefault(groups[place], []).append(place)
    if len(members) < 2:
        raise UserkindError("All the labelled accounts are in one group, so none can be held out.")
    folds = np.zeros(len(strata), np.intp)
    sizes = [0] * count
    for places in sorted(members.values(), key=lambda places: (strata[places[0]], -len(places))):
        smallest = sizes.index(min(sizes))
        folds[places] = smallest
        sizes[smallest] += len(places)
    return folds


def set_aside(strata: Sequence[str], groups: Sequence[int], share: float, seed: int) -> Rows:
    """About this share of each stratum, in whole groups, and never the whole of a stratum."""
    turns = deal(strata, groups, _TURNS, seed)
    aside = np.floor((turns + 1) * share + 1e-9) > np.floor(turns * share + 1e-9)
    lost = ~np.isin(strata, np.array(strata)[~aside])
    kept: Rows = np.isin(groups, np.array(groups)[lost])
    return aside & ~kept


def held_out(folds: NDArray[np.intp], y: NDArray[np.intp]) -> Iterator[tuple[Rows, Rows]]:
    """For each fold, the labelled rows to learn from, and the fold's own rows.

    A class that lies wholly in the fold is learned from all the same, or no head could be fitted.
    """
    for fold in np.unique(folds):
        held = folds == fold
        yield (y >= 0) & (~held | ~np.isin(y, y[~held])), held
