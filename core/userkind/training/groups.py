"""The accounts that must stay on one side of every split, since one gives away the other."""

import hashlib
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from userkind.accounts import Accounts, is_missing
from userkind.fields import is_default_picture
from userkind.training.labels import label_key

_MOST_SHARING = 20  # a picture that more accounts have is a stock one, and no one's own
_ENOUGH_BYTES = 1 << 16  # to tell two pictures apart


def groups_of(accounts: Accounts, column: str, labelled: NDArray[np.bool_]) -> list[int]:
    """A group for the rows that share a value in `column`, a handle, an id or a picture.

    A frame of posts has several rows for an account, which would be tested on its own label.
    """
    keys: list[list[Any]] = [
        [value and label_key(value) for value in accounts.texts(column)],
        *(
            [value.strip().casefold() for value in accounts.texts(name)]
            for name in ("handle", "id")
        ),
    ]
    pairs = zip(accounts.values("image"), labelled, strict=True)
    pictures = [
        _picture(value) if wanted and not is_missing(value) else None for value, wanted in pairs
    ]
    sharing = Counter(pictures)
    keys.append([key if sharing[key] <= _MOST_SHARING else None for key in pictures])
    first: dict[tuple[int, Any], int] = {}
    links = [
        (row, first.setdefault((kind, key), row))
        for kind, values in enumerate(keys)
        for row, key in enumerate(values)
        if key
    ]
    ends = np.array(links, dtype=np.intp).reshape(-1, 2).T
    graph = sparse.coo_array((np.ones(len(links)), ends), shape=(len(accounts),) * 2)
    return [int(part) for part in csgraph.connected_components(graph, directed=False)[1]]


def _picture(value: Any) -> bytes | str | None:
    """What two copies of a picture share, whatever their files are called."""
    if isinstance(value, bytes):
        return hashlib.sha256(value[:_ENOUGH_BYTES]).digest()
    if is_default_picture(address := str(value)):
        return None
    try:
        if Path(address).is_file():
            with Path(address).open("rb") as file:
                return _picture(file.read(_ENOUGH_BYTES))
    except (OSError, ValueError):
        pass
    return address if any(mark in address for mark in "./") else None  # not "NA" or "none"
