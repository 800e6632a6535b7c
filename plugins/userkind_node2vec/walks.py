"""Node2Vec's biased walks, all taken side by side.

Having come from t, a walk goes back to t with the weight 1/p, to a neighbour of t with 1, and
elsewhere with 1/q. Steps are drawn by rejection, which needs no table for each edge.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from userkind_node2vec.graph import degrees

Nodes = NDArray[np.int64]

_TRIES = 16  # few walks are left after these, unless q is extreme
_CANDIDATES = 1 << 20  # to weigh at once


class Walker:
    """Walks a graph in which every node has an edge."""

    def __init__(self, graph: sparse.csr_array, p: float, q: float, seed: int) -> None:
        graph = graph.sorted_indices()
        self._starts, self._neighbours = graph.indptr, graph.indices.astype(np.int64)
        self._degrees = degrees(graph)
        self._count = len(self._degrees)
        self._edges = np.repeat(np.arange(self._count), self._degrees) * self._count + graph.indices
        self._p, self._q = p, q
        self._random = np.random.default_rng(seed)

    def walks(self, length: int) -> Nodes:
        """A row for a walk from each node, in random order."""
        steps = [self._random.permutation(self._count)]
        while len(steps) < length:
            if len(steps) == 1 or self._p == self._q == 1:
                places = self._random.integers(self._degrees[steps[-1]])
                steps.append(self._neighbours[self._starts[steps[-1]] + places])
            else:
                steps.append(self._biased(steps[-2], steps[-1]))
        return np.column_stack(steps)

    def _biased(self, before: Nodes, here: Nodes) -> Nodes:
        chosen, waiting = before.copy(), np.flatnonzero(self._degrees[here] > 1)
        most = max(1, 1 / self._q)
        for _ in range(_TRIES):
            # The way back is drawn apart, so that no p can make the rejections many.
            others = self._degrees[here[waiting]] - 1
            onward = self._random.random(len(waiting)) * (1 + others * most * self._p) >= 1
            waiting, others = waiting[onward], others[onward]
            places = self._starts[here[waiting]] + self._random.integers(others)
            proposed = self._neighbours[places + (self._neighbours[places] >= before[waiting])]
            weights = self._weights(before[waiting], proposed)
            accepted = self._random.random(len(waiting)) * most < weights
            chosen[waiting[accepted]] = proposed[accepted]
            if not len(waiting := waiting[~accepted]):
                return chosen
        parts = 1 + int(self._degrees[here[waiting]].sum()) // _CANDIDATES
        for part in np.array_split(waiting, min(parts, len(waiting))):
            chosen[part] = self._weighed(before[part], here[part])
        return chosen

    def _weighed(self, before: Nodes, here: Nodes) -> Nodes:
        """The slow way: every neighbour runs a race at its weight, and the first one wins."""
        counts = self._degrees[here]
        firsts = np.cumsum(counts) - counts
        places = np.arange(counts.sum()) + np.repeat(self._starts[here] - firsts, counts)
        candidates = self._neighbours[places]
        weights = self._weights(np.repeat(before, counts), candidates)
        times = self._random.exponential(size=len(places)) / weights
        winners = np.flatnonzero(times == np.repeat(np.minimum.reduceat(times, firsts), counts))
        chosen: Nodes = candidates[winners[np.searchsorted(winners, firsts)]]
        return chosen

    def _weights(self, before: Nodes, candidates: Nodes) -> NDArray[np.float64]:
        edges = before * self._count + candidates
        near = self._edges.take(np.searchsorted(self._edges, edges), mode="clip") == edges
        return np.where(candidates == before, 1 / self._p, np.where(near, 1, 1 / self._q))
