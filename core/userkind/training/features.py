"""Fitted extractors in one graph, and the matrices that they give for training."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from userkind.accounts import Accounts
from userkind.errors import blaming
from userkind.inference.feeds import NotFinite, declare
from userkind.inference.runner import Runner
from userkind.onnx_file import OnnxFile, serialise
from userkind.plugin import Array, Bag, Dense, Extractor, Graph, Sequences, Tensor
from userkind.plugin.graph import StockKind


@dataclass(frozen=True)
class SparseBlock:
    """A sparse extractor's weights for each account, and which accounts have its input."""

    matrix: sparse.csr_array
    present: np.ndarray


class Features:
    """Fitted extractors, written into one graph that training and the model both use."""

    def __init__(self, extractors: Mapping[str, Extractor]) -> None:
        self.extractors = extractors
        self.dense: dict[str, Tensor] = {}
        self.bags: dict[str, Sequence[Bag]] = {}
        draft = self._write(Graph())  # to learn which fields are read as text
        self.graph = self._write(Graph([f for f, kind in draft.stock.items() if kind == "text"]))

    def _write(self, g: Graph) -> Graph:
        for name, extractor in self.extractors.items():
            if isinstance(extractor.output, Sequences):  # a joint head writes these in
                continue
            with blaming(f"extractor {extractor.name}"):
                portable = extractor.is_portable()
                made = extractor.graph(g) if portable else declare(g, name, extractor)
                if isinstance(made, Tensor) != isinstance(extractor.output, Dense):
                    raise TypeError("graph must return a tensor for Dense, and bags for Sparse")
            if isinstance(made, Tensor):
                self.dense[name] = made.astype(np.float32)
            else:
                self.bags[name] = made
        return g

    def feeding(self, file: OnnxFile) -> tuple[dict[str, StockKind], dict[str, Extractor]]:
        """The stock inputs and the Python extractors that a file made from this graph needs."""
        stock = {name: kind for name, kind in self.graph.stock.items() if name in file.inputs}
        owners = {name.rpartition(":")[0] for name in file.inputs if name not in stock}
        return stock, {n: e for n, e in self.extractors.items() if n in owners}

    def extract(self, name: str, accounts: Accounts) -> Array | SparseBlock:
        """One extractor's output. Each runs alone, so that a fault is put down to the right one."""
        extractor = self.extractors[name]
        outputs = {"values": self.dense[name]} if name in self.dense else _parts(self.bags[name])
        with blaming(f"extractor {extractor.name}"):
            file = serialise(self.graph, {f"/{key}": tensor for key, tensor in outputs.items()})
            chunks = Runner(file.content, *self.feeding(file)).chunks(accounts)
            if name in self.dense:
                values = np.concatenate([chunk["/values"] for chunk in chunks])
                if values.shape != (len(accounts), extractor.output.width):
                    raise ValueError(f"its shape is {values.shape}, unlike the one it declares")
                if np.isinf(values).any():
                    raise NotFinite("it gave infinity")
                return values
            blocks = [_block(c, self.bags[name], extractor.output.width) for c in chunks]
        return SparseBlock(
            sparse.vstack([block.matrix for block in blocks], format="csr"),
            np.concatenate([block.present for block in blocks]),
        )


def _parts(bags: Sequence[Bag]) -> dict[str, Tensor]:
    parts = {}
    for place, bag in enumerate(bags):
        parts[f"{place} lengths"] = bag.rows.lengths
        parts[f"{place} indices"] = bag.rows.last.graph.concat(bag.indices)
        if bag.weights is not None:
            parts[f"{place} weights"] = bag.weights
    return parts


def _block(chunk: Mapping[str, np.ndarray], bags: Sequence[Bag], width: int) -> SparseBlock:
    matrices, present = [], []
    for place, bag in enumerate(bags):
        lengths, copies = chunk[f"/{place} lengths"], len(bag.indices)
        rows = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        weights = chunk.get(f"/{place} weights", (lengths * copies)[rows] ** -0.5)
        where = np.tile(rows, copies), chunk[f"/{place} indices"].astype(np.int32)
        matrices.append(sparse.csr_array((np.tile(weights, copies), where), (len(lengths), width)))
        present.append(lengths > 1)
    return SparseBlock(sum(matrices), np.any(present, axis=0))
