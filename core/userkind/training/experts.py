"""Linear experts, which turn a sparse extractor's indices, or a wide vector, into a few scores.

A head learns from the scores that the experts give to accounts held out of their training. So it
weighs each modality by how well it really does, and a wide, weak one cannot drown a narrow one.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge

from userkind.plugin import Array, Bag, Segments, Tensor
from userkind.registry import Training
from userkind.training.features import SparseBlock
from userkind.training.lesson import Lesson
from userkind.training.splits import Rows, held_out

Matrix: TypeAlias = "sparse.csr_array | Array"
Fit = Callable[[Matrix, Rows, Array], Array]

_SHRINKAGES = np.geomspace(0.01, 30, 8)  # times the number of columns


@dataclass(frozen=True)
class Expert:
    """For each score, a weight for every index. `held_out` has the training accounts' scores."""

    tables: list[Array]
    held_out: Array


def fit_expert(block: SparseBlock, vectors: Array | None, lesson: Lesson) -> Expert:
    """Logistic regression on TF-IDF weights, or on the vectors that the indices stand for."""
    usable = block.present & lesson.whole
    counts = np.bincount(block.matrix[usable].indices, minlength=block.matrix.shape[1])
    basis = sparse.diags_array(np.log((1 + usable.sum()) / (1 + counts)) + 1)
    if vectors is not None:
        basis = basis @ vectors
    x = block.matrix @ basis
    norm = np.sqrt((x[usable] * x[usable]).sum(axis=1)).mean() or 1
    x, basis = x / norm, basis / norm
    fit = partial(_logistic, training=lesson.training)
    weights, scores = _cross_fitted(x, block.present, lesson, lesson.folds, fit)
    # The mean of the folds' experts scores on the scale that the head has learned.
    return Expert([(basis @ own).astype(np.float32) for own in weights.mean(axis=0).T], scores)


class Probe:
    """The expert of a wide, dense vector: ridge regression, as strongly shrunk as suits it.

    `weights` has a matrix for each fold, which turns a vector less the `mean` into its scores.
    """

    def __init__(self, values: Array, lesson: Lesson, folds: NDArray[np.intp]) -> None:
        gaps = np.isnan(values)
        present = np.asarray(~gaps.all(axis=1))
        usable = present & lesson.whole
        seen = np.ma.masked_array(values[usable], gaps[usable])
        self.mean = seen.mean(axis=0, dtype=np.float64).filled(0).astype(np.float32)
        spread = seen.std(axis=0).filled(0)
        # Unwidened, a column that almost never varies would count as much as any other.
        spread = (spread + spread.mean() / 10 + 1e-12).astype(np.float32)
        x = np.where(gaps, 0, (values - self.mean) / spread)
        weights, self.held_out = _cross_fitted(x, present, lesson, folds, _ridges)
        self.weights = weights / spread[:, None]

    def graph(self, values: Tensor) -> Tensor:
        gaps = values.apply("IsNaN", dtype=bool)
        centred = (values - self.mean).where(~gaps, 0)
        present = gaps.astype(np.float32).sum(1) < len(self.mean)
        scores: Tensor = centred @ self.weights.mean(axis=0)
        return scores.where(present, np.nan)


def _cross_fitted(
    x: Matrix, present: Rows, lesson: Lesson, folds: NDArray[np.intp], fit: Fit
) -> tuple[np.ndarray, Array]:
    """Weights by fold, column and question, and each row's scores from the fold that left it out.

    `fit` gives a column for each candidate, and the one that does best when held out is taken.
    """
    weights, scores = [], []
    for question in lesson.questions.T:
        y = np.where(present & lesson.whole, question, -1)
        splits = list(held_out(folds, y))
        fitted = [fit(x[rows], y[rows] == 1, lesson.weights[rows]) for rows, _ in splits]
        found = np.zeros((len(folds), fitted[0].shape[1]))
        for (_, held), candidates in zip(splits, fitted, strict=True):
            found[held] = x[held] @ candidates
        best = (found - y[:, None])[y >= 0].var(axis=0).argmin() if (y >= 0).any() else 0
        weights.append([candidates[:, best] for candidates in fitted])
        scores.append(np.where(present, found[:, best], np.nan))
    return np.moveaxis(np.array(weights), 0, -1), np.column_stack(scores).astype(np.float32)


def _ridges(x: Array, y: Rows, weights: Array) -> Array:
    if y.all() or not y.any():
        return np.zeros((x.shape[1], len(_SHRINKAGES)), np.float32)
    copies = np.tile(y[:, None], len(_SHRINKAGES)).astype(np.float32)
    coefficients: Array = Ridge(_SHRINKAGES * x.shape[1]).fit(x, copies, weights).coef_.T
    return coefficients


def _logistic(x: Matrix, y: Rows, weights: Array, training: Training) -> Array:
    if y.all() or not y.any():
        return np.zeros((x.shape[1], 1), np.float32)
    model = quick_logistic(x, y, weights, training.sparse_c, training.seed)
    coefficients: Array = model.coef_.T  # the head has its own intercept
    return coefficients


def quick_logistic(
    x: Matrix, y: Rows, weights: np.ndarray, c: float, seed: int
) -> LogisticRegression:
    """For many more columns than rows. It stops early, since its scores are weighed afterwards."""
    model = LogisticRegression(C=c, solver="liblinear", dual=True, tol=0.05, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(x, y, weights)


def expert_scores(experts: Sequence[Expert], owned: Sequence[Sequence[Bag]]) -> Tensor:
    """In the graph: the columns of each expert's `held_out` side by side, for any account."""
    # A part is one tensor of indices. With all the parts end to end, and all the experts' tables
    # too, one look-up and one sum serve them all. `rows` has a piece for each part and account.
    parts = [(n, bag, i) for n, bags in enumerate(owned) for bag in bags for i in bag.indices]
    g = parts[0][2].graph
    rows = Segments(g.concat([bag.rows.last for _, bag, _ in parts]))
    table_starts = np.cumsum([0, *(len(expert.tables[0]) for expert in experts)])
    by_part = rows.lengths.reshape(len(parts), -1)
    offsets = (by_part * 0 + [[table_starts[n]] for n, _, _ in parts]).reshape(-1).astype(np.int32)
    indices = g.concat([indices.astype(np.int32) for *_, indices in parts]) + rows.spread(offsets)

    # From here on, a matrix has a row for each account, and a column for each part or expert.
    lengths = by_part.astype(np.float32).transpose()
    # As `Bag` says, indices without weights are divided by the root of their number.
    per_item = [len(bag.indices) if bag.weights is None else 0 for _, bag, _ in parts]
    divisors = (lengths * per_item).apply("Max", 1).apply("Sqrt")
    part_to_expert = np.eye(len(experts))[[n for n, _, _ in parts]]
    present = (lengths - 1) @ part_to_expert > 0
    scores = []
    for tables in zip(*(expert.tables for expert in experts), strict=True):
        # Sixteen bits halve the file. ONNX Runtime widens them once, when it opens the model.
        items = g.constant(np.concatenate(tables), np.float16).astype(np.float32).take(indices)
        if any(bag.weights is not None for _, bag, _ in parts):
            items *= g.concat([_weights(bag) for _, bag, _ in parts])
        sums = rows.sum(items).reshape(len(parts), -1).transpose()
        scores.append(((sums / divisors) @ part_to_expert).where(present, np.nan))
    expert_by_expert = np.arange(len(scores) * len(experts)).reshape(len(scores), -1).T
    return g.concat(scores, axis=1).select(expert_by_expert.ravel().tolist())


def _weights(bag: Bag) -> Tensor:
    ones = (bag.rows.last | True).astype(np.float32)
    return ones if bag.weights is None else bag.weights
