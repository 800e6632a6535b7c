"""Who runs a step's tasks: this process, a process on each core, or a Dask cluster."""

import gc
import logging
import signal
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.metadata import version
from itertools import islice
from logging.handlers import BufferingHandler
from pathlib import Path

import polars as pl

from userkind.errors import UserkindError
from userkind.parts import storage
from userkind.progress import progress
from userkind.threads import hush_process_pools, on_one_core

ONE_THREAD = dict.fromkeys(("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
_WARNINGS = 5  # of one step that are shown

Task = Callable[[], None]
log = logging.getLogger("userkind")


@dataclass(frozen=True)
class Workers:
    """With no `pool`, tasks run here. Every worker must see the file `sign`, in the work folder."""

    sign: Path
    count: int = 1
    pool: Executor | None = None
    asked_for: bool = False

    def here(self) -> "Workers":
        return self if self.asked_for else replace(self, count=1, pool=None)

    def run(self, doing: str, tasks: Mapping[Path, Task]) -> None:
        """Each task is known by the file that marks it as finished."""
        if not self.sign.exists():
            raise UserkindError("The archive is closed. Use it inside its `with` block.")
        left = {mark: task for mark, task in tasks.items() if not mark.exists()}
        finished = (
            self._on_pool(self.pool, left) if self.pool else map(_marked, left, left.values())
        )
        warnings = [line for lines in progress(finished, doing, len(left)) for line in lines]
        for warning in warnings[:_WARNINGS]:
            log.warning("In one of %d parts: %s", len(tasks), warning)
        if len(warnings) > _WARNINGS:
            log.warning("There were %d more such warnings.", len(warnings) - _WARNINGS)

    def _on_pool(self, pool: Executor, tasks: Mapping[Path, Task]) -> Iterator[list[str]]:
        waiting, setup = iter(tasks.items()), _setup()
        running: set[Future[list[str]]] = set()
        try:
            while True:  # few at a time, so that a scheduler is not flooded
                more = islice(waiting, 4 * self.count + 16 - len(running))
                running |= {pool.submit(_as_worker, self.sign, setup, *task) for task in more}
                if not running:
                    return
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
        finally:
            for future in running:
                future.cancel()


def _marked(mark: Path, task: Task) -> list[str]:
    task()
    storage.put(mark, b"")
    return []


def _as_worker(sign: Path, setup: str, mark: Path, task: Task) -> list[str]:
    """Gives the task's warnings, which the user would not see where a worker prints them."""
    if not sign.exists():
        raise UserkindError(
            f"A worker cannot see {sign.parent}. Give a --work-dir that every machine has, "
            "at the same path."
        )
    if (own := _setup()) != setup:
        raise UserkindError(f"A worker has {own}, and this machine {setup}. Make them the same.")
    log.addHandler(heard := BufferingHandler(1 << 20))
    try:
        with on_one_core():
            _marked(mark, task)
    finally:
        log.removeHandler(heard)
    return [record.getMessage() for record in heard.buffer if record.levelno >= logging.WARNING]


def _setup() -> str:
    """Workers that hashed an id differently would split its account in two."""
    sample = pl.Series(["a short id", "and one that is too long to be held inline"]).hash().sum()
    return f"userkind {version('userkind')} with polars {pl.__version__} (hash {sample})"


@contextmanager
def on_this_machine(sign: Path, most: int) -> Iterator[Workers]:
    """A process for each core, or for each of `most` parts."""
    from multiprocessing import current_process

    import loky  # Python's own pool would run the user's script again in each process

    count = min(loky.cpu_count(), most)
    if count <= 1 or current_process().daemon:
        yield Workers(sign)
        return
    hush_process_pools()
    # With a timeout, the processes end even if this one is killed.
    pool = loky.ProcessPoolExecutor(count, timeout=60, initializer=_settle, env=ONE_THREAD)
    try:
        yield Workers(sign, count, pool)
    except BrokenExecutor:
        raise Interrupted("A worker was killed, perhaps for want of memory.") from None
    finally:
        pool.shutdown(kill_workers=True)


class Interrupted(UserkindError):
    """The workers were lost, and the input is not to blame."""


def _settle() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
    gc.set_threshold(100_000)
