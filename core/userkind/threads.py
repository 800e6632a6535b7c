"""Sharing work among the cores."""

import gc
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_MOST_PROCESSES = 8  # one reader cannot feed more


def cores() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_threads(work: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """Each item's result, in order. Unlike `Executor.map`, it takes only a few items ahead."""
    with ThreadPoolExecutor(threads) as pool:
        yield from _in_order(pool, work, items, threads)


def on_processes(work: Callable[[T], R], items: Iterable[T], alone: int) -> Iterator[R]:
    """The same for Python's own work, with a process on each core unless `alone` items are all."""
    from multiprocessing import current_process

    first = list(islice(rest := iter(items), alone + 1))
    workers = min(cores(), _MOST_PROCESSES)
    if len(first) <= alone or workers == 1 or current_process().daemon:
        yield from map(work, chain(first, rest))
        return
    from loky import ProcessPoolExecutor  # Python's own would run the main script again

    with ProcessPoolExecutor(workers, initializer=_settle, env={"POLARS_MAX_THREADS": "1"}) as pool:
        yield from _in_order(pool, work, chain(first, rest), workers)


def _settle() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
    gc.set_threshold(100_000)


def _in_order(
    pool: Executor, work: Callable[[T], R], items: Iterable[T], workers: int
) -> Iterator[R]:
    running: deque[Future[R]] = deque()
    for item in items:
        running.append(pool.submit(work, item))
        if len(running) > 2 * workers:
            yield running.popleft().result()
    yield from (future.result() for future in running)
