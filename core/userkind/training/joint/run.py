"""One run of a joint network: its epochs, stopping early, and going on after an interruption."""

from __future__ import annotations

import copy
import io
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from userkind.plugin import JointHead
from userkind.progress import progress
from userkind.training.joint.branches import Batch, Branch
from userkind.training.joint.network import JointNetwork
from userkind.training.joint.objective import Goal
from userkind.training.journal import Journal

log = logging.getLogger("userkind")

_MAX_GRADIENT = 5.0


@dataclass(frozen=True)
class Course:
    """All that the runs of a search share."""

    branches: Mapping[str, Branch]
    head: JointHead
    goals: Mapping[str, Goal]
    training: NDArray[np.intp]
    validation: NDArray[np.intp]
    device: str


class Run:
    """`network` ends with the weights of the `best` epoch, whose validation loss is `loss`."""

    def __init__(self, course: Course, rate: float, decay: float) -> None:
        self.course, self.rate, self.decay = course, rate, decay
        self._options, self._seed = course.head.options, course.head.context.seed
        outputs = max(goal.columns.stop for goal in course.goals.values())
        torch.manual_seed(self._seed)
        self._learner = JointNetwork(course.branches, course.head, outputs).to(course.device)
        # A moving mean of the learner's weights, which varies less from step to step.
        self.network = JointNetwork(course.branches, course.head, outputs).to(course.device)
        self.network.load_state_dict(self._learner.state_dict())
        self._optimiser = _optimiser(self._options.optimiser, self._learner, rate, decay)
        self.epochs: list[dict[str, Any]] = []
        self.best, self.loss = 0, np.inf
        self._kept: dict[str, torch.Tensor] = {}

    def complete(self, journal: Journal, entry: str) -> Run:
        if saved := journal.read(entry):
            self._restore(saved)
            log.info("Resuming after epoch %d.", len(self.epochs))
        for epoch in progress(range(len(self.epochs), self._options.epochs), "Epochs"):
            if epoch - self.best >= self._options.patience:
                break
            self._review(*self._learn(epoch))
            journal.write(entry, self._saved())
        if self._kept:
            self.network.load_state_dict(self._kept)
        return self

    def record(self) -> dict[str, Any]:
        """For the manifest."""
        sizes = {"training": len(self.course.training), "validation": len(self.course.validation)}
        chosen = {"learning_rate": self.rate, "decay": self.decay, "best_epoch": self.best}
        return chosen | sizes | {"epochs": self.epochs}

    def _learn(self, epoch: int) -> tuple[torch.Tensor, NDArray[np.intp]]:
        """One epoch, which the seed and its number decide. Gives the rows' scores as they came."""
        course, options = self.course, self._options
        random = np.random.default_rng([self._seed, epoch])
        torch.manual_seed(random.integers(2**62))
        rows, found = random.permutation(course.training), []
        self._learner.train()
        for batch in np.array_split(rows, -(-len(rows) // options.batch)):
            self._optimiser.zero_grad()
            for part in self._learner.parts(batch, options.pieces):
                scores, own = self._learner(Batch(part, course.device, random, options.pieces))
                terms = [(scores, 1), *((s, kept * options.auxiliary) for s, kept in own)]
                losses = [g.losses(s, part) * w for g in course.goals.values() for s, w in terms]
                (torch.stack(losses).sum() / len(batch)).backward()  # type: ignore[no-untyped-call]
                found.append(scores.detach().cpu())
            nn.utils.clip_grad_norm_(self._learner.parameters(), _MAX_GRADIENT)
            self._optimiser.step()
            self._follow()
        return torch.cat(found), rows

    def _follow(self) -> None:
        newest = self._learner.state_dict()
        for name, mean in self.network.state_dict().items():
            if mean.is_floating_point():
                mean.lerp_(newest[name], 1 - self._options.averaging)

    def _review(self, scores: torch.Tensor, rows: NDArray[np.intp]) -> None:
        held = self.network.scores(self.course.validation, self.course.device)
        if not held.isfinite().all():  # the rate is too high; an earlier epoch may do
            self.epochs.append({})
            return
        parts = {"training": (scores, rows), "validation": (held, self.course.validation)}
        record = {
            name: {part: goal.measured(*found) for part, found in parts.items()}
            for name, goal in self.course.goals.items()
        }
        self.epochs.append(record)
        if (loss := sum(own["validation"]["loss"] or 0 for own in record.values())) < self.loss:
            self.best, self.loss = len(self.epochs), loss
            self._kept = copy.deepcopy(self.network.state_dict())

    def _saved(self) -> bytes:
        parts = [part.state_dict() for part in (self._learner, self.network, self._optimiser)]
        torch.save([parts, self._kept, self.epochs, self.best, self.loss], buffer := io.BytesIO())
        return buffer.getvalue()

    def _restore(self, saved: bytes) -> None:
        found = torch.load(io.BytesIO(saved), self.course.device, weights_only=True)
        parts, self._kept, self.epochs, self.best, self.loss = found
        for part, state in zip((self._learner, self.network, self._optimiser), parts, strict=True):
            part.load_state_dict(state)  # type: ignore[attr-defined]


def _optimiser(name: str, network: nn.Module, rate: float, decay: float) -> torch.optim.Optimizer:
    weights = network.parameters()
    if name == "adadelta":
        return torch.optim.Adadelta(weights, rate, weight_decay=decay)
    if name == "sgd":
        return torch.optim.SGD(weights, rate, momentum=0.9, weight_decay=decay)
    return torch.optim.AdamW(weights, rate, weight_decay=decay, fused=True)
