"""What a joint network is to learn: several targets, with gaps, parents and rare classes."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from sklearn.metrics import f1_score

from userkind.inference import Target
from userkind.plugin import Array, JointOptions
from userkind.training.labels import Labels, class_shares


class Goal:
    """One target. `allowed` has the classes that each row's label admits: a parent's children,
    or all of them where there is no label. `columns` are its scores among the network's.
    """

    def __init__(
        self, target: Target, labels: Labels, weights: Array, options: JointOptions, start: int
    ) -> None:
        self.smoothing = options.smoothing
        self.columns = slice(start, start + len(target.classes))
        answers = [target.answers.index(label) if label else -1 for label in labels]
        members = np.array(target.membership()).T
        members[-1] = True
        self.allowed = members[answers]
        self.known = np.array([label is not None for label in labels])
        shares = class_shares(target, labels)
        self.class_weights = shares**-options.balance
        rarity = (self.allowed @ (shares * self.class_weights)) / (self.allowed @ shares)
        weights = weights * rarity * self.known
        self.weights = (weights / weights[self.known].mean()).astype(np.float32)

    def losses(
        self, scores: torch.Tensor, rows: NDArray[np.intp], smoothed: bool = True
    ) -> torch.Tensor:
        """Each row's weighted cross-entropy, with a share of its label spread over all classes."""
        logs = scores[:, self.columns].log_softmax(dim=1)
        allowed, weights = (
            torch.from_numpy(v[rows]).to(logs.device) for v in (self.allowed, self.weights)
        )
        right = logs.masked_fill(~allowed, -torch.inf).logsumexp(dim=1)
        return -right.lerp(logs.mean(dim=1), self.smoothing * smoothed) * weights

    def measured(self, scores: torch.Tensor, rows: NDArray[np.intp]) -> dict[str, float | None]:
        """The mean loss and the macro-F1, if any of the rows has a label."""
        if not (known := self.known[rows]).any():
            return {"loss": None, "macro_f1": None}
        own = scores[:, self.columns].numpy()
        # Against a parent's label, any of its children is right.
        labels = np.where(self.allowed[rows], own, -np.inf).argmax(axis=1)[known]
        f1 = f1_score(labels, own.argmax(axis=1)[known], labels=np.unique(labels), average="macro")
        loss = self.losses(scores, rows).sum() / known.sum()
        return {"loss": round(float(loss), 6), "macro_f1": round(float(f1), 6)}

    def slope(self, own: np.ndarray, rows: NDArray[np.intp]) -> float:
        """The factor that calibrates the target's `own` scores. With few rows it stays near 1."""
        scores = torch.from_numpy(np.pad(own, ((0, 0), (self.columns.start, 0))))

        def loss(log: float) -> float:
            return log**2 + float(self.losses(scores * np.exp(log), rows, smoothed=False).sum())

        return float(np.exp(minimize_scalar(loss, bounds=(-3, 3)).x))


def goals_of(
    targets: Mapping[str, Target],
    labels: Mapping[str, Labels],
    weights: Array,
    options: JointOptions,
) -> dict[str, Goal]:
    goals: dict[str, Goal] = {}
    start = 0
    for name, target in targets.items():
        goals[name] = Goal(target, labels[name], weights, options, start)
        start += len(target.classes)
    return goals
