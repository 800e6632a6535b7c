"""The recurrent network, in torch for training and in ONNX for prediction.

Torch exports no LSTM for any length, and ONNX's own operator stops at each row's end by itself.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from torch import nn

from userkind.plugin import Tensor

_MAX_SCORE = 30.0  # its exponential, summed over any timeline, is still finite


class Recurrent(nn.Module):
    """A BiLSTM with context attention, or with no `attention` a plain LSTM's last state."""

    def __init__(self, vectors: np.ndarray, options: Any) -> None:
        super().__init__()
        self.table, self.units, self.attends = vectors, options.units, bool(options.attention)
        self.vectors: torch.Tensor
        self.register_buffer("vectors", torch.tensor(vectors).float(), persistent=False)
        self.dropout = nn.Dropout(options.dropout)
        directions = range(1 + self.attends)
        self.lstms = nn.ModuleList(nn.LSTM(vectors.shape[1], self.units) for _ in directions)
        if self.attends:
            self.meaning = nn.Linear(2 * self.units, options.attention)
            self.context = nn.Linear(options.attention, 1, bias=False)

    def forward(
        self, indices: torch.Tensor, lengths: torch.Tensor
    ) -> torch.Tensor | tuple[torch.Tensor, torch.Tensor]:
        pieces, steps = (torch.arange(size, device=indices.device) for size in indices.shape)
        words = self.dropout(nn.functional.embedding(indices.T, self.vectors))
        onward: torch.Tensor = self.lstms[0](words)[0]
        if not self.attends:
            return onward[lengths - 1, pieces]
        # Each row is turned round with its padding left last. Packing the rows is twice as slow.
        real = steps[:, None] < lengths
        turned = (
            torch.where(real, lengths - 1 - steps[:, None], steps[:, None]) * len(pieces) + pieces
        )
        backward = _rows(self.lstms[1](_rows(words, turned))[0], turned)
        states = torch.cat([onward, backward], dim=2)
        scores = self.context(torch.tanh(self.meaning(states)))
        weights = scores.clamp(-_MAX_SCORE, _MAX_SCORE).exp() * real[..., None]
        return (weights * states).sum(dim=0) / weights.sum(dim=0), weights[..., 0].T

    def graph(self, indices: Tensor, lengths: Tensor) -> Tensor | tuple[Tensor, Tensor]:
        g = indices.graph
        words = g.constant(self.table).apply("Gather", indices.transpose()).astype(np.float32)
        biases = np.hstack([self._gates("bias_ih_l0"), self._gates("bias_hh_l0")])
        states = words.apply(
            "LSTM",
            *(self._gates("weight_ih_l0"), self._gates("weight_hh_l0"), biases),
            lengths.astype(np.int32),
            hidden_size=self.units,
            direction="bidirectional" if self.attends else "forward",
        )
        states = states.apply("Transpose", perm=[2, 0, 1, 3]).reshape(0, 0, -1)
        if not self.attends:
            return states.apply("GatherND", (lengths - 1).reshape(-1, 1), batch_dims=1)
        meaning = states @ _array(self.meaning.weight).T + _array(self.meaning.bias)
        scores = (meaning.apply("Tanh") @ _array(self.context.weight).T).reshape(0, 0)
        weights = scores.apply("Clip", -_MAX_SCORE, _MAX_SCORE).apply("Exp").where(indices > 0, 0)
        return (weights.reshape(0, 1, -1) @ states).reshape(0, -1) / weights.sum(1), weights

    def _gates(self, name: str) -> np.ndarray:
        """A weight of each direction, with its four gates in ONNX's order."""
        parts = [np.split(_array(getattr(lstm, name)), 4) for lstm in self.lstms]
        return np.stack([np.concatenate([i, o, f, c]) for i, f, c, o in parts])


def _rows(values: torch.Tensor, places: torch.Tensor) -> torch.Tensor:
    return values.flatten(0, 1).index_select(0, places.flatten()).view_as(values)


def _array(weight: torch.Tensor) -> np.ndarray:
    return weight.detach().cpu().numpy()
