"""Labelled accounts, with everything that would give the answer away hidden from the extractors."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from userkind.accounts import Accounts
from userkind.errors import UserkindError
from userkind.fields import FIELDS, field_name, plain
from userkind.in_memory import as_accounts
from userkind.mentions import MENTIONED
from userkind.plugin import Array
from userkind.training.groups import groups_of
from userkind.training.labels import Labels, read_labels


@dataclass(frozen=True)
class Examples:
    """The accounts that have any label. `corpus` holds them all, labelled or not, at `places`."""

    accounts: Accounts
    labels: dict[str, Labels]
    groups: list[int]
    folds: list[str]
    weights: Array
    corpus: Accounts
    places: NDArray[np.intp]

    @classmethod
    def of(
        cls,
        given: Accounts,
        target: str | Sequence[str],
        group: str | None = None,
        folds: str | None = None,
        weights: str | None = None,
    ) -> Examples:
        targets = [given.header(name) for name in ([target] if isinstance(target, str) else target)]
        if not targets or {"id", "handle"}.intersection(targets):
            raise UserkindError("The target must be a column of labels.")
        group, folds, weights = (given.header(n) if n else "" for n in (group, folds, weights))
        bookkeeping = [name for name in ("fold", group, folds, weights) if name not in FIELDS]
        hidden = set(map(_meaning, (*targets, *bookkeeping)))
        corpus = given.without(name for name in given.columns if _meaning(name) in hidden)
        factors = np.nan_to_num(given.numbers(weights), nan=1, posinf=-1)
        if (factors < 0).any():
            raise UserkindError(f"The weights in {weights} must be finite and not negative.")
        labels = {name: read_labels(given, name) for name in targets}
        has_label = np.array([any(row) for row in zip(*labels.values(), strict=True)])
        labelled = has_label & (factors > 0)
        groups = groups_of(given, group, labelled)
        every = cls(
            corpus, labels, groups, given.texts(folds), factors, corpus, np.arange(len(given))
        )
        return every.where(labelled)

    def __len__(self) -> int:
        return len(self.accounts)

    @property
    def strata(self) -> list[str]:
        """Each account's labels together."""
        return [repr(row) for row in zip(*self.labels.values(), strict=True)]

    @property
    def counts(self) -> dict[str, dict[str, int]]:
        """How many accounts have each label of each target."""
        found = {name: Counter(filter(None, labels)) for name, labels in self.labels.items()}
        return {name: dict(counts.most_common()) for name, counts in found.items()}

    def where(self, wanted: NDArray[np.bool_]) -> Examples:
        rows = np.flatnonzero(wanted)
        return Examples(
            self.accounts.take(rows),
            {name: [labels[row] for row in rows] for name, labels in self.labels.items()},
            [self.groups[row] for row in rows],
            [self.folds[row] for row in rows],
            self.weights[rows],
            self.corpus,
            self.places[rows],
        )

    def unaware_of(self, others: Examples) -> Examples:
        """With a corpus that neither holds nor mentions those of `others` that are not here."""
        gone = np.setdiff1d(others.places, self.places)
        strangers = self.corpus.take(gone)
        names = {name.lower() for field in ("id", "handle") for name in strangers.texts(field)}
        corpus = self.corpus.take(np.setdiff1d(np.arange(len(self.corpus)), gone))
        if MENTIONED in corpus.columns:
            lists = corpus.values(MENTIONED)
            corpus.columns[MENTIONED] = [[n for n in own if n not in names] for own in lists]
        return replace(self, corpus=corpus)


def accounts_of(data: Any, labels: Any, fields: Collection[str], max_posts: int) -> Accounts:
    """Accounts from one or more files, or from whatever `Model.predict` takes."""
    return as_accounts(read_if_files(data, labels), fields, max_posts)


def read_if_files(data: Any, labels: Any, campaign: Any = None) -> Any:
    paths = data if isinstance(data, list | tuple) else [data]
    if isinstance(data, Accounts) and labels is not None:
        raise UserkindError("These accounts are already read. Give `labels` to `read` instead.")
    if labels is not None or (paths and all(isinstance(p, str | os.PathLike) for p in paths)):
        from userkind.readers import read

        return read(data, labels=labels, campaign=campaign)
    return data


def _meaning(header: str) -> str:
    """What a column holds, by whichever name."""
    return field_name(header) or plain(header)
