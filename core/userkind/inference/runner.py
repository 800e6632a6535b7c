"""Runs accounts through a graph, a chunk at a time."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from userkind.accounts import Accounts
from userkind.devices import Device, open_session
from userkind.inference.feeds import Feed, python_feed, stock_feed
from userkind.plugin import Extractor
from userkind.threads import cores, on_threads

# Small enough that a chunk's tensors stay in the processor's cache.
CHUNK = 512


class Runner:
    """A graph, with the stock inputs and the Python extractors that feed it."""

    def __init__(
        self,
        graph: bytes,
        stock: Mapping[str, str],
        extractors: Mapping[str, Extractor],
        device: Device = "cpu",
    ) -> None:
        self._session = open_session(graph, device)
        self._stock = stock
        self._extractors = extractors
        self._outputs = [output.name for output in self._session.get_outputs()]

    def run(self, accounts: Accounts) -> dict[str, np.ndarray]:
        """The graph's outputs for one chunk."""
        return self._run(self._feed(accounts))

    def chunks(self, accounts: Accounts) -> Iterator[dict[str, np.ndarray]]:
        """The graph's outputs for each chunk of the accounts, in order."""
        # Plugins' Python stays on the caller's thread.
        starts = range(0, len(accounts), CHUNK)
        feeds = (self._feed(accounts.slice(start, start + CHUNK)) for start in starts)
        return on_threads(self._run, feeds, min(cores(), 8))  # past 8, the feeds are the limit

    def _feed(self, accounts: Accounts) -> Feed:
        feed = stock_feed(accounts, self._stock)
        for instance, extractor in self._extractors.items():
            feed |= python_feed(instance, extractor, accounts)
        return feed

    def _run(self, feed: Feed) -> dict[str, np.ndarray]:
        return dict(zip(self._outputs, self._session.run(self._outputs, feed), strict=True))
