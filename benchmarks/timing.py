"""How a call is timed, for every system alike. The peers' Pythons import this too."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from statistics import median
from time import perf_counter
from typing import Any

SINGLE_CALLS = 500
BATCH_CALLS = 5
BATCH_SECONDS = 20


def seconds(call: Callable[..., object], *arguments: Any) -> float:
    start = perf_counter()
    call(*arguments)
    return perf_counter() - start


def batch_seconds(call: Callable[[Any], object], batch: Any) -> float:
    """The median of several calls, or of fewer once the time is spent."""
    times: list[float] = []
    while len(times) < BATCH_CALLS and sum(times) < BATCH_SECONDS:
        times.append(seconds(call, batch))
    return median(times)


def single_seconds(call: Callable[[Any], object], inputs: Sequence[Any]) -> float:
    """The median of one call on each input."""
    return median(seconds(call, one) for one in inputs)


@contextmanager
def empty_cache() -> Iterator[None]:
    """Inside, userkind has seen no picture or text."""
    with tempfile.TemporaryDirectory() as folder:
        before = dict(os.environ)
        os.environ["USERKIND_CACHE"] = folder
        yield
        os.environ.clear()
        os.environ.update(before)


def singles(accounts: Any) -> list[Any]:
    """Different accounts, each as a batch of one."""
    return [accounts[place : place + 1] for place in range(SINGLE_CALLS)]
