"""Centralities on a sparse matrix. They equal networkx's, which takes a kilobyte for each edge."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import spsolve_triangular

from userkind.campaign.estimates import Floats

Nodes = NDArray[np.integer]

_DAMPING, _ROUNDS, _NEAR = 0.85, 500, 1e-10
_AT_ONCE = 1_000_000  # nodes and edges, over the sources of a batch


def pagerank(sources: Nodes, targets: Nodes, size: int) -> Floats:
    """A node with no edge at all is not in the graph, and has 0."""
    out = np.bincount(sources, minlength=size)
    even = (out + np.bincount(targets, minlength=size) > 0).astype(np.float64)
    nodes = even.sum()
    even /= nodes or 1
    passing = sparse.csr_array((1 / out[sources], (targets, sources)), shape=(size, size))
    ranks: Floats = even
    for _ in range(_ROUNDS):
        passed = _DAMPING * (passing @ ranks)
        before, ranks = ranks, passed + (1 - passed.sum()) * even
        if np.abs(ranks - before).sum() <= _NEAR:
            break
    return ranks


def betweenness(sources: Nodes, targets: Nodes, size: int, starts: Nodes) -> Floats:
    """For each node, its shares of the shortest paths from `starts` that pass through it."""
    graph = sparse.csr_array((np.ones(len(sources)), (sources, targets)), shape=(size, size))
    step = max(_AT_ONCE // (size + len(sources) + 1), 1)
    scores = np.zeros(size)
    for first in range(0, len(starts), step):
        distances = dijkstra(graph, indices=starts[first : first + step], unweighted=True)
        scores += _dependencies(sources, targets, distances)
    return scores


def _dependencies(sources: Nodes, targets: Nodes, distances: Floats) -> Floats:
    """Brandes's two passes, for a row of `distances` from each start.

    With the nodes in order of distance, each pass is a triangular system of equations.
    """
    size = distances.shape[1]
    steps = np.where(np.isfinite(distances), distances, -2).astype(np.int32)
    start, edge = np.nonzero(steps[:, sources] + 1 == steps[:, targets])
    flat = steps.ravel()
    reached = np.flatnonzero(flat >= 0)
    reached = reached[np.argsort(flat[reached], kind="stable")]
    rank = np.zeros(len(flat), np.int32)
    rank[reached] = np.arange(len(reached))
    ends = rank[start * size + targets[edge]], rank[start * size + sources[edge]]
    back = sparse.csc_array((-np.ones(len(edge)), ends), shape=(len(reached), len(reached)))
    system, is_start = back + sparse.eye_array(len(reached), format="csc"), flat[reached] == 0
    paths = spsolve_triangular(system, is_start.astype(np.float64), unit_diagonal=True)
    onward = spsolve_triangular(system.T, 1 / paths, lower=False, unit_diagonal=True)
    shares = paths * -(back.T @ onward)
    return np.bincount(reached % size, shares * ~is_start, size).astype(np.float64)
