"""Runs the requests that are waiting as one batch, which costs little more than one of them."""

from __future__ import annotations

import asyncio
import logging
import traceback
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from itertools import islice

import msgspec
from fastapi import HTTPException

from userkind.errors import UserkindError
from userkind.inference import Model
from userkind.serve import limits
from userkind.serve.intake import Intake, Items
from userkind.serve.schema import Options

log = logging.getLogger("userkind.serve")

_BATCH = 2_048  # accounts
_SMALL = 128  # accounts, which a portable model answers in a few milliseconds

# The notes of readers and extractors quote what they were given.
_answering = ContextVar("answering", default=False)
logging.getLogger("userkind").addFilter(lambda _: not _answering.get())


@dataclass(slots=True)
class _Job:
    items: Items
    plain: bool
    options: Options
    answer: asyncio.Future[bytes]


class Batcher:
    """No request waits for one yet to come: a batch is whatever came while the last one ran."""

    def __init__(self, model: Model) -> None:
        self._model, self._intake = model, Intake(model)
        self._about = {"name": model.name, "version": model.version}
        self._thread = ThreadPoolExecutor(1)
        self._waiting: deque[_Job] = deque()
        self._accounts = 0
        self._running: asyncio.Task[None] | None = None

    def submit(self, items: Items, options: Options) -> asyncio.Future[bytes]:
        """The body of the response."""
        if self._accounts + len(items) > limits.MAX_WAITING:
            raise limits.busy()
        plain, loop = self._intake.plain(items), asyncio.get_running_loop()
        job = _Job(
            items if plain is None else plain, plain is not None, options, loop.create_future()
        )
        self._waiting.append(job)
        self._accounts += len(items)
        if not self._running or self._running.done():
            self._running = loop.create_task(self._drain())
        return job.answer

    async def _drain(self) -> None:
        _answering.set(True)  # in this task alone
        while self._waiting:
            await self._gathered()
            jobs = self._next_batch()
            if self._is_quick(jobs):  # handing it to a thread would take longer than doing it
                results = self._results(jobs)
            else:
                work = self._thread.submit(copy_context().run, self._results, jobs)
                results = await asyncio.wrap_future(work)
            for job, result in zip(jobs, results, strict=True):
                self._accounts -= len(job.items)
                if job.answer.cancelled():
                    continue
                if isinstance(result, bytes):
                    job.answer.set_result(result)
                else:
                    job.answer.set_exception(result)

    async def _gathered(self) -> None:
        """Let in the requests that have already arrived, which takes the loop a few turns."""
        seen = 1  # a lone request goes at once
        while seen < self._accounts < _SMALL // 2:
            seen = self._accounts
            for _ in range(3):
                await asyncio.sleep(0)

    def _is_quick(self, jobs: list[_Job]) -> bool:
        simple = jobs[0].plain and not (jobs[0].options.explain or self._model.extractors)
        items = [item for job in jobs for item in job.items]
        return simple and len(items) <= _SMALL and not any("posts" in item for item in items)

    def _next_batch(self) -> list[_Job]:
        jobs = [first := self._waiting.popleft()]
        size = len(first.items)
        while self._waiting and first.plain:
            job = self._waiting[0]
            alike = job.plain and (job.options is first.options or job.options == first.options)
            if not alike or (size := size + len(job.items)) > _BATCH:
                break
            jobs.append(self._waiting.popleft())
        return jobs

    def _results(self, jobs: list[_Job]) -> list[bytes | HTTPException]:
        try:
            return [*self._bodies(jobs)]
        except Exception as error:
            if len(jobs) == 1:
                return [_refusal(error)]
        # Halves, so that one bad request neither fails nor much delays the others.
        return self._results(jobs[: len(jobs) // 2]) + self._results(jobs[len(jobs) // 2 :])

    def _bodies(self, jobs: list[_Job]) -> list[bytes]:
        plain, options = jobs[0].plain, jobs[0].options
        accounts = self._intake.accounts([item for job in jobs for item in job.items], plain)
        rows = iter(self._model.predict(accounts, **dict(options)))
        parts = (list(islice(rows, len(job.items) if plain else None)) for job in jobs)
        return [msgspec.json.encode({"model": self._about, "predictions": own}) for own in parts]


def _refusal(error: Exception) -> HTTPException:
    if isinstance(error, HTTPException):
        return error
    if isinstance(error, UserkindError):
        return HTTPException(422, str(error)[:1_000])
    where = "".join(traceback.format_tb(error.__traceback__))  # its message may quote a profile
    log.error("A request failed with %s:\n%s", type(error).__name__, where)
    return HTTPException(500, "The request failed. The server's log says where.")
