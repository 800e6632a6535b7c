"""Progress bars for long work. They show on a terminal only, and only once the work is slow."""

import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def progress(items: Iterable[T], doing: str, total: int | None = None) -> Iterable[T]:
    """The same items, counted on stderr as they are taken."""
    if not (sys.stderr and sys.stderr.isatty()):
        return items
    from tqdm import tqdm

    return tqdm(items, doing, total, leave=False, delay=1)
