"""Runs accounts through a graph, a chunk at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from userkind.accounts import Accounts
from userkind.devices import Device, open_session
from userkind.errors import UserkindError
from userkind.inference.feeds import Feed, python_feed, stock_feed
from userkind.plugin import Extractor, Sequences
from userkind.threads import cores, on_threads

# Small enough that a chunk's tensors stay in the processor's cache.
CHUNK = 512
_CHUNK_TOKENS = 8192
ATTENTION = ":attention"  # ends the name of an output that only an explanation needs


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
        self.stock, self.extractors = stock, extractors
        outputs = [output.name for output in self._session.get_outputs()]
        self.attention = [name for name in outputs if name.endswith(ATTENTION)]
        self._outputs = [name for name in outputs if name not in self.attention]
        tokens = [e.output.longest for e in extractors.values() if isinstance(e.output, Sequences)]
        self.chunk = int(np.clip(_CHUNK_TOKENS // max([1, *tokens]), 1, CHUNK))

    def chunks(
        self, accounts: Accounts, stock_only: bool = False
    ) -> Iterator[dict[str, np.ndarray]]:
        """The graph's outputs for each chunk of the accounts, in order."""
        # Plugins' Python stays on the caller's thread.
        starts = range(0, len(accounts), self.chunk)
        feeds = (
            self.feed(accounts.slice(start, start + self.chunk), stock_only) for start in starts
        )
        return on_threads(self.run, feeds, min(cores(), 8))  # past 8, the feeds are the limit

    def feed(self, accounts: Accounts, stock_only: bool = False) -> Feed:
        """The graph's inputs for one chunk. With `stock_only`, the extractors' are missing."""
        feed = stock_feed(accounts, self.stock)
        given = Accounts({}, len(accounts)) if stock_only else accounts
        for instance, extractor in self.extractors.items():
            feed |= python_feed(instance, extractor, given)
        return feed

    def run(self, feed: Feed, also: Sequence[str] = ()) -> dict[str, np.ndarray]:
        names = [*self._outputs, *also]
        try:
            return dict(zip(names, self._session.run(names, feed), strict=True))
        except Exception as error:  # ONNX Runtime's exceptions share no base class
            raise UserkindError(
                f"The model's graph does not match its inputs, or lacks memory: {error}"
            ) from error


def joined(chunks: Iterable[Mapping[str, np.ndarray]]) -> dict[str, np.ndarray]:
    parts = list(chunks)
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
