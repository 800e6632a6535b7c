"""Running a coroutine from plain code, in a script and in a notebook alike."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from typing import Any, TypeVar

T = TypeVar("T")


def run_to_end(work: Coroutine[Any, Any, T]) -> T:
    """As `asyncio.run`: Ctrl-C cancels the work, and is raised once that has cleaned up."""
    return _on_a_thread(work) if _has_a_loop() else asyncio.run(work)


def _has_a_loop() -> bool:
    try:
        return asyncio.get_running_loop().is_running()
    except RuntimeError:
        return False


def _on_a_thread(work: Coroutine[Any, Any, T]) -> T:
    """A notebook's own thread runs a loop already, and can have no second one."""
    started: Future[asyncio.Task[T]] = Future()

    async def main() -> T:
        started.set_result(task := asyncio.create_task(work))
        return await task

    with ThreadPoolExecutor(1) as thread:
        # The context tells a notebook which cell the output belongs to.
        ended = thread.submit(copy_context().run, asyncio.run, main())
        try:
            return ended.result()
        except KeyboardInterrupt:
            task = started.result()
            with suppress(RuntimeError):  # its loop has closed meanwhile
                task.get_loop().call_soon_threadsafe(task.cancel)
            raise
