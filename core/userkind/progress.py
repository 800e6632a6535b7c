"""Progress bars for long work. They show on a terminal only, and only once the work is slow."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")


def progress(items: Iterable[T], doing: str, total: int | None = None) -> Iterable[T]:
    """The same items, counted on stderr as they are taken."""
    return _bar(items, doing, total) if on_terminal() else items


@contextmanager
def byte_progress(doing: str, total: int) -> Iterator[Callable[[int], object]]:
    """Give a function to call with the number of bytes that are done so far."""
    if not on_terminal():
        yield lambda done: None
        return
    with _bar(None, doing, total, unit="B", unit_scale=True) as bar:
        yield lambda done: bar.update(done - bar.n)


def on_terminal() -> bool:
    return bool(sys.stderr and sys.stderr.isatty())


def _bar(items: Iterable[Any] | None, doing: str, total: int | None, **style: Any) -> Any:
    from tqdm import tqdm

    return tqdm(items, doing, total, leave=False, delay=1, **style)
