"""Copies of accounts that lack some fields, so that a head learns to do without them."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from userkind.accounts import Accounts, is_missing
from userkind.plugin import Array
from userkind.registry import Training
from userkind.training.examples import Examples
from userkind.training.splits import Rows

_TELLING = 0.5  # the gap between two classes' shares of accounts that have a field
_FEWEST = 10


def telling_fields(examples: Examples, fields: Iterable[str], training: Training) -> list[str]:
    """The fields that some class mostly has and another mostly lacks, in a plain fusion.

    Its head would take the gap itself for a sign, and misjudge all of a file that lacks the field.
    """
    if training.fusion != "plain" or training.thinned_copies:
        return []
    targets = examples.labels.values()
    classes = [np.array(own) == label for own in targets for label in set(own) if label]
    large = [members for members in classes if members.sum() >= _FEWEST]
    present = {field: _present(examples.accounts.values(field)) for field in sorted(fields)}
    return [
        f
        for f, has in present.items()
        if large and np.ptp([has[m].mean() for m in large]) > _TELLING
    ]


def with_copy_lacking(
    accounts: Accounts, fields: Iterable[str], lacking: Collection[str]
) -> tuple[Accounts, Array]:
    """The accounts twice, the second time without some fields; and how much each row counts.

    The rows that lack those fields then have the classes in their true shares.
    """
    columns = _columns(accounts, fields)
    differs = np.any([_present(columns[field]) for field in lacking], axis=0)
    blank = [None] * len(accounts)
    both = {name: own + (blank if name in lacking else own) for name, own in columns.items()}
    shares = np.where(differs, 1, 0.5).astype(np.float32)
    return Accounts(both, 2 * len(accounts)), np.tile(shares, 2)


def _present(values: list[Any]) -> Rows:
    return np.array([not is_missing(value) for value in values])


def _columns(accounts: Accounts, fields: Iterable[str]) -> dict[str, list[Any]]:
    columns = {n: accounts.values(n) for n in sorted({*fields}) if n in accounts.columns}
    return columns | {"posts": accounts.timelines()} if "posts" in fields else columns


def with_thinned_copies(
    accounts: Accounts, fields: Iterable[str], copies: int, seed: int
) -> Accounts:
    """The accounts, and then copies that lack some fields, as the accounts in users' files do."""
    columns = _columns(accounts, fields)
    # Posts and their newest text are one thing, which goes or stays as a whole.
    units = {name: "posts" if name == "text" else name for name in columns}
    order = sorted({*units.values()})
    present = np.zeros((len(order), len(accounts)), np.bool_)
    for name, values in columns.items():
        present[order.index(units[name])] |= _present(values)
    random = np.random.default_rng(seed)
    result = {name: list(values) for name, values in columns.items()}
    for _ in range(copies):
        draws = random.random(present.shape) * present
        # Each copy loses its own share of its fields, from none to all but one.
        kept = draws >= np.minimum(random.random(len(accounts)), draws.max(axis=0, initial=0))
        for name, values in columns.items():
            stays = kept[order.index(units[name])].tolist()
            result[name] += [v if keep else None for v, keep in zip(values, stays, strict=True)]
    return Accounts(result, len(accounts) * (copies + 1))
