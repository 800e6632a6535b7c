"""A vector for each node: by skip-gram on walks, or by factorising what that approximates."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from userkind.plugin import Array
from userkind_node2vec.graph import degrees, inner_nodes, steps
from userkind_node2vec.places import unit
from userkind_node2vec.walks import Walker

_LANDMARKS = 1024
_AT_ONCE = 64  # landmarks, so that their columns stay in the processor's cache


def embed(graph: sparse.csr_array, options: Any, seed: int) -> Array:
    """Vectors of length 1, and zeros for the nodes that have no edge."""
    learned = inner_nodes(graph) if options.leaves == "placed" else degrees(graph) > 0
    vectors = np.zeros((len(learned), options.dimensions), np.float32)
    if learned.any():
        method = _factorised if options.method == "fast" else _skip_gram
        found = method(graph[learned][:, learned], options, seed)
        vectors[learned, : found.shape[1]] = unit(found)
    vectors[~learned] = graph[~learned] @ vectors
    return vectors


def _skip_gram(graph: sparse.csr_array, options: Any, seed: int) -> Array:
    from gensim.models import Word2Vec

    walker = Walker(graph, options.p, options.q, seed)
    names = np.array([str(node) for node in range(graph.shape[0])], object)
    visits = np.zeros(len(names), np.int64)
    model = Word2Vec(
        vector_size=options.dimensions,
        window=options.window,
        min_count=1,
        sg=1,
        workers=options.threads,
        seed=seed,
    )
    # From a file, gensim's threads never wait for Python, and no walk stays in memory.
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "walks")).open("w") as file:
            for _ in range(options.walks):
                walks = walker.walks(options.length)
                visits += np.bincount(walks.ravel(), minlength=len(names))
                file.writelines(" ".join(walk) + "\n" for walk in names[walks])
        model.build_vocab_from_freq(dict(zip(names, visits.tolist(), strict=True)))
        model.train(corpus_file=str(path), total_words=int(visits.sum()), epochs=options.epochs)
    vectors: Array = model.wv[names]
    return vectors


def _factorised(graph: sparse.csr_array, options: Any, seed: int) -> Array:
    """Skip-gram on plain walks factorises the log of how much more often two nodes meet within
    a window than chance has it (Qiu and others, 2018). The columns of a sample of nodes will do.
    """
    degree, step = degrees(graph), steps(graph)
    count = min(max(_LANDMARKS, 2 * options.dimensions), len(degree))
    share = degree / degree.sum()
    landmarks = np.random.default_rng(seed).choice(len(degree), count, replace=False, p=share)
    matrix = np.empty((len(degree), count), np.float32)
    for start in range(0, count, _AT_ONCE):
        own = landmarks[start : start + _AT_ONCE]
        reached = np.zeros((len(degree), len(own)), np.float32)
        reached[own, np.arange(len(own))] = 1 / (share[own] * options.window)
        met = reached.copy()
        for _ in range(options.window):
            met += (reached := step @ reached)
        matrix[:, start : start + _AT_ONCE] = np.log(np.maximum(met, 1))
    squares, axes = np.linalg.eigh(matrix.T @ matrix)
    kept = np.flatnonzero(squares > squares[-1] * 1e-6)[::-1][: options.dimensions]
    vectors: Array = matrix @ (axes[:, kept] / squares[kept] ** 0.25)
    return vectors
