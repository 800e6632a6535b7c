"""The one place that opens ONNX Runtime sessions and runs accounts through them."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import onnxruntime

from userkind.accounts import Accounts
from userkind.inference.feeds import Feed, python_feed, stock_feed
from userkind.plugin import Extractor

# Small enough that a chunk's tensors stay in the processor's cache.
CHUNK = 512


def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # The operations are too small to share out, so threads take whole chunks instead.
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    # No two batches have the same shapes, and malloc is quicker than the arena for small ones.
    options.enable_mem_pattern = options.enable_cpu_mem_arena = False
    options.log_severity_level = 4  # errors come as exceptions
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class Runner:
    """A graph, with the stock inputs and the Python extractors that feed it."""

    def __init__(
        self, graph: bytes, stock: Mapping[str, str], extractors: Mapping[str, Extractor]
    ) -> None:
        self._session = open_session(graph)
        self._stock = stock
        self._extractors = extractors
        self._outputs = [output.name for output in self._session.get_outputs()]

    def run(self, accounts: Accounts) -> dict[str, np.ndarray]:
        """The graph's outputs for one chunk."""
        return self._run(self._feed(accounts))

    def chunks(self, accounts: Accounts) -> Iterator[dict[str, np.ndarray]]:
        """The graph's outputs for each chunk of the accounts, in order."""
        threads = min(_cores(), 8)  # past this, making the feeds is the limit
        with ThreadPoolExecutor(threads) as pool:
            running: deque[Future[dict[str, np.ndarray]]] = deque()
            for start in range(0, len(accounts), CHUNK):
                # Plugins' Python stays on the caller's thread.
                feed = self._feed(accounts.slice(start, start + CHUNK))
                running.append(pool.submit(self._run, feed))
                if len(running) > 2 * threads:
                    yield running.popleft().result()
            yield from (future.result() for future in running)

    def _feed(self, accounts: Accounts) -> Feed:
        feed = stock_feed(accounts, self._stock)
        for instance, extractor in self._extractors.items():
            feed |= python_feed(instance, extractor, accounts)
        return feed

    def _run(self, feed: Feed) -> dict[str, np.ndarray]:
        return dict(zip(self._outputs, self._session.run(self._outputs, feed), strict=True))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
