"""What a head must do. Each docstring is the advice that a failure gives."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from userkind.checks.subject import check_same
from userkind.onnx_file import computed
from userkind.plugin import Array, Context, Head, JointHead, Tensor
from userkind.registry import checked

Scorer = Callable[[Array], Array]
Fit = Callable[[int], Scorer]


def subject(cls: type[Head], options: Mapping[str, Any], _: object) -> Fit:
    chosen = checked(cls.Options, options, f"the head {cls.name}")

    def fit(classes: int) -> Scorer:
        head, (x, y) = cls(chosen, Context()), _clouds(classes)
        if isinstance(head, JointHead):
            return partial(computed, _descended(head, x, y))
        head.fit(x, y, np.ones(len(y), np.float32))
        return partial(computed, head.graph)

    return fit


def _clouds(classes: int) -> tuple[Array, np.ndarray]:
    y = np.arange(100 * classes) % classes
    x = 6 * np.eye(4)[y] + np.random.default_rng(0).normal(size=(len(y), 4))
    return ((x - x.mean(axis=0)) / x.std(axis=0)).astype(np.float32), y


def _descended(head: JointHead, x: Array, y: np.ndarray) -> Callable[[Tensor], Tensor]:
    import torch

    from userkind.training.joint.writing import written

    with torch.random.fork_rng():
        torch.manual_seed(0)
        network = head.network(x.shape[1], int(y.max()) + 1)
        optimiser = torch.optim.Adam(network.parameters(), 0.01)
        for _ in range(50):
            optimiser.zero_grad()
            loss: Any = torch.nn.functional.cross_entropy(network(torch.tensor(x)), torch.tensor(y))
            loss.backward()
            optimiser.step()
    return lambda given: written(network.eval(), {"values": x}, [given], head)[0]


def learns_two_and_three_classes(fit: Fit) -> None:
    """Let `graph` give a finite score for each class, in the order of `y`, higher for likelier."""
    for classes in 2, 3:
        x, y = _clouds(classes)
        scores = fit(classes)(x)
        scores = np.hstack([0 * scores, scores]) if scores.shape[1:] == (1,) else scores
        if scores.shape != (len(x), classes) or not np.isfinite(scores).all():
            raise ValueError(f"Its scores for {classes} classes are not finite, or not as many")
        if (right := np.mean(scores.argmax(axis=1) == y)) < 0.9:
            raise ValueError(f"It got {right:.0%} right, of {classes} classes that lie far apart")


def repeatable(fit: Fit) -> None:
    """Draw random numbers from `self.context.seed`."""
    first, second = (list(fit(3)(_clouds(3)[0])) for _ in range(2))
    check_same(first, second, "A second fit gave other scores")


def one_row_as_in_a_batch(fit: Fit) -> None:
    """Let no operation in `graph` run along the accounts."""
    scores, x = fit(3), _clouds(3)[0]
    alone = [scores(row[None])[0] for row in x[:3]]
    check_same(alone, list(scores(x)[:3]), "A row's scores changed with its company")


CHECKS: list[Callable[[Fit], str | None]] = [
    learns_two_and_three_classes,
    repeatable,
    one_row_as_in_a_batch,
]
