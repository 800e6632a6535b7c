"""The undirected, unweighted graph of who mentions whom."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse


def adjacency(edges: Sequence[tuple[int, int]], count: int) -> sparse.csr_array:
    """A symmetric matrix of ones, with no self-loops."""
    pairs = np.array(edges, np.int32).reshape(-1, 2)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    ends = np.concatenate([pairs, pairs[:, ::-1]]).T
    matrix = sparse.csr_array((np.ones(ends.shape[1], np.float32), ends), shape=(count, count))
    matrix.data[:] = 1
    return matrix


def degrees(graph: sparse.csr_array) -> NDArray[np.int64]:
    return np.asarray(np.diff(graph.indptr), np.int64)


def inner_nodes(graph: sparse.csr_array) -> NDArray[np.bool_]:
    """All but the leaves. A star keeps its own, since its centre has nothing else."""
    degree = degrees(graph)
    anchored = (degree > 1) & (graph @ (degree > 1) > 0)
    inner: NDArray[np.bool_] = (degree > 1) | ((degree == 1) & (graph @ anchored == 0))
    return inner


def steps(graph: sparse.csr_array) -> sparse.csr_array:
    """The chance that a plain walk goes from each node to each other."""
    return sparse.diags_array(1 / np.maximum(degrees(graph), 1).astype(np.float32)) @ graph
