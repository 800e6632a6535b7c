"""Words and handles as hashes, so that a model can know them and hold none that can be read."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import lru_cache
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Digests:
    """Finds a number by its text, in a table that `Digests.table` made for an extractor's state."""

    def __init__(self, table: Any) -> None:
        numbers = dict(table.tolist())
        self.get: Callable[[str], int | None] = lru_cache(maxsize=1 << 17)(
            lambda text: numbers.get(_digest(text))
        )

    @staticmethod
    def table(numbers: Mapping[str, int]) -> NDArray[np.int64]:
        pairs = sorted((_digest(text), number) for text, number in numbers.items())
        return np.array(pairs, np.int64).reshape(-1, 2)


def _digest(text: str) -> int:
    return int.from_bytes(
        blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True
    )
