"""The whole network in torch: the branches, joined, and the head's classifier."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from userkind.errors import blaming
from userkind.plugin import JointHead, Tensor
from userkind.training.joint.branches import Batch, Branch, Written
from userkind.training.joint.writing import written

_TOKENS_AT_ONCE = 8192  # more would not stay in the processor's cache


class JointNetwork(nn.Module):
    """Gives `outputs` scores: those of each target's classes, side by side.

    Each branch also has a linear classifier of its own. Without their losses, the branch that
    learns fastest would leave the others nothing to learn from.
    """

    def __init__(self, branches: Mapping[str, Branch], head: JointHead, outputs: int) -> None:
        super().__init__()
        self.branches, self.head = branches, head
        self.below = nn.ModuleList(branch.network() for branch in branches.values())
        with torch.no_grad():
            self.below.eval()
            self.widths = [v.shape[1] for v in self._vectors(Batch(np.zeros(1, np.intp)))[0]]
        with blaming(f"head {head.name}"):
            self.classifier = head.network(sum(self.widths), outputs)
        helped = self.widths if head.options.auxiliary else []
        self.own = nn.ModuleList(nn.Linear(width, outputs) for width in helped)

    def forward(self, batch: Batch) -> tuple[torch.Tensor, list[tuple[torch.Tensor, torch.Tensor]]]:
        """The scores; and each branch's own, with the rows that have them."""
        vectors, kept = self._vectors(batch)
        with blaming(f"head {self.head.name}"):
            scores = self.classifier(torch.cat(vectors, dim=1))
        each = zip(self.own, vectors, kept, strict=False)
        return scores, [(own(vector), batch.tensor(rows)) for own, vector, rows in each]

    @torch.no_grad()
    def scores(self, rows: NDArray[np.intp], device: str = "cpu") -> torch.Tensor:
        """As at prediction, from the whole of each sequence."""
        self.eval()
        return torch.cat([self(Batch(part, device))[0] for part in self.parts(rows)]).cpu()

    def parts(self, rows: NDArray[np.intp], pieces: int = 0) -> list[NDArray[np.intp]]:
        """The rows, a few at a time, so that memory does not grow with the sequences' length."""
        longest = max(branch.longest(pieces) for branch in self.branches.values())
        return np.array_split(rows, min(len(rows), -(-len(rows) * longest // _TOKENS_AT_ONCE)))

    def graph(self) -> tuple[Tensor, dict[str, Written]]:
        """The scores, and each branch's part."""
        self.cpu().eval()
        pairs = zip(self.branches.items(), self.below, strict=True)
        parts = {
            name: b.graph(network, self.head.options.precision) for (name, b), network in pairs
        }
        vectors = [part.vectors for part in parts.values()]
        sample = np.random.default_rng(0).normal(size=(4, sum(self.widths))).astype(np.float32)
        joined = vectors[0].graph.concat(vectors, axis=1)
        return written(self.classifier, {"values": sample}, [joined], self.head)[0], parts

    def _vectors(self, batch: Batch) -> tuple[list[torch.Tensor], np.ndarray]:
        kept = np.array([branch.present[batch.rows] for branch in self.branches.values()])
        if batch.random:  # each branch is left out now and then, but never an account's last
            draws = batch.random.random(kept.shape) * kept
            kept &= draws >= np.minimum(self.head.options.thinning, draws.max(axis=0))
        each = zip(self.branches.values(), self.below, kept, strict=True)
        return [branch.vectors(network, batch, rows) for branch, network, rows in each], kept
