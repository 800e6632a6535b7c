"""The folds of an evaluation."""

import logging
from collections import Counter
from dataclasses import replace

from userkind.errors import UserkindError, listing
from userkind.training.examples import Examples
from userkind.training.labels import label_key
from userkind.training.splits import deal

log = logging.getLogger("userkind")

_MAX_FOLDS = 100


def with_folds(examples: Examples, folds: int | str, seed: int) -> Examples:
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


def check_groups(examples: Examples, column: str, group: str | None) -> None:
    """A column of folds may part what `deal` keeps together."""
    homes = Counter(group for group, _ in set(zip(examples.groups, examples.folds, strict=True)))
    if parted := sum(count > 1 for count in homes.values()):
        problem = (
            f"The column {column} parts rows that share {f'a {group}, ' if group else ''}a handle, "
            f"an id or a picture ({parted:,} times), which inflates the scores. "
            "Give a number of folds."
        )
        if group:
            raise UserkindError(problem)
        log.warning(problem)


def tested_folds(examples: Examples, test_fold: int | str | None) -> list[str]:
    present = sorted(set(examples.folds), key=lambda fold: (len(fold), fold))
    if test_fold is None:
        return present
    if (wanted := label_key(str(test_fold))) not in present:
        raise UserkindError(f"There is no fold {test_fold}. The folds are: {listing(present)}.")
    return [wanted]
