"""Linear experts, which turn each sparse extractor's many indices into a few scores.

A head learns from the scores that the experts give to accounts held out of their training. So it
weighs each modality by how well it really does, and a wide, weak one cannot drown a narrow one.
"""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from userkind.plugin import Array, Bag, Segments, Tensor
from userkind.registry import Training
from userkind.training.features import SparseBlock
from userkind.training.labels import Branching
from userkind.training.splits import Rows, held_out


@dataclass(frozen=True)
class Expert:
    """For each score, a weight for every index. `held_out` has the training accounts' scores."""

    tables: list[Array]
    held_out: Array


def fit_expert(
    block: SparseBlock,
    vectors: Array | None,
    choices: Sequence[Branching],
    folds: NDArray[np.intp],
    weights: Array,
    whole: Rows,
    training: Training,
) -> Expert:
    """One score for a choice of two, and one for each child otherwise. Learns from `whole` rows."""
    usable = block.present & whole
    counts = np.bincount(block.matrix[usable].indices, minlength=block.matrix.shape[1])
    basis = sparse.diags_array(np.log((1 + usable.sum()) / (1 + counts)) + 1)
    if vectors is not None:
        basis = basis @ vectors
    x = block.matrix @ basis
    norm = np.sqrt((x[usable] * x[usable]).sum(axis=1)).mean() or 1
    x, basis = x / norm, basis / norm

    tables, scores = [], []
    for choice in choices:
        splits = list(held_out(folds, np.where(usable, choice.y, -1)))
        for child in [1] if len(choice.children) == 2 else range(len(choice.children)):
            score, fitted = np.zeros(len(folds)), []
            for rows, held in splits:
                fitted.append(_fit(x[rows], choice.y[rows] == child, weights[rows], training))
                score[held] = x[held] @ fitted[-1]
            # The mean of the folds' experts scores on the scale that the head has learned.
            tables.append((basis @ np.mean(fitted, axis=0)).astype(np.float32))
            scores.append(np.where(block.present, score, np.nan))
    return Expert(tables, np.column_stack(scores).astype(np.float32))


def _fit(x: sparse.csr_array | Array, y: Rows, weights: Array, training: Training) -> Array:
    if y.all() or not y.any():
        return np.zeros(x.shape[1], np.float32)
    model = LogisticRegression(
        C=training.sparse_c, solver="liblinear", dual=True, tol=0.05, random_state=training.seed
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the head weighs whatever comes out
        coefficients: Array = model.fit(x, y, weights).coef_[0]  # the head has its own intercept
    return coefficients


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
