"""How well a target's answers agree with its labels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix, f1_score
from tabulate import tabulate

_BINS = 10


@dataclass(frozen=True)
class Outcome:
    """One labelled account's answer. The confidence is None when the answer is unknown."""

    label: str
    answer: str
    confidence: float | None
    fold: str


@dataclass(frozen=True)
class Scores:
    """Fractions. `confusion` counts answers by label, and `interval` is Wilson's, at 95%.

    `calibration` compares confidence with accuracy in ten equal bins of confidence, and
    `calibration_error` is the gap between them, averaged over the accounts.
    """

    n: int
    accuracy: float
    interval: list[float]
    majority: float
    macro_f1: float
    f1: dict[str, float]
    confusion: dict[str, dict[str, int]]
    calibration_error: float | None
    calibration: list[dict[str, float]]
    folds: dict[str, float]

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> Scores:
        labels, answers = [o.label for o in outcomes], [o.answer for o in outcomes]
        right = np.array([o.label == o.answer for o in outcomes])
        classes = sorted(set(labels))
        given = [*classes, *sorted(set(answers) - set(classes))]
        # With an extra, empty class, scikit-learn does not warn when there is only one.
        counts = confusion_matrix(labels, answers, labels=[*given, ""])[: len(classes), :-1]
        f1 = f1_score(labels, answers, labels=classes, average=None)
        bins = _calibration(np.array([o.confidence for o in outcomes], dtype=float), right)
        gaps = [abs(part["confidence"] - part["accuracy"]) for part in bins]
        sizes = [part["n"] for part in bins]
        folds = np.array([o.fold for o in outcomes])
        return cls(
            n=len(right),
            accuracy=float(right.mean()),
            interval=wilson_interval(int(right.sum()), len(right)),
            majority=float(counts.sum(axis=1).max() / len(right)),
            macro_f1=float(f1.mean()),
            f1=dict(zip(classes, f1.tolist(), strict=True)),
            confusion={
                label: dict(zip(given, row, strict=True))
                for label, row in zip(classes, counts.tolist(), strict=True)
            },
            calibration_error=float(np.average(gaps, weights=sizes)) if bins else None,
            calibration=bins,
            folds={f: float(right[folds == f].mean()) for f in sorted(set(folds.tolist())) if f},
        )

    def __str__(self) -> str:
        low, high = self.interval
        error = self.calibration_error
        figures = {
            "accounts": f"{self.n:,}",
            "accuracy": f"{self.accuracy:.1%} (95% interval {low:.1%} to {high:.1%})",
            "majority class": f"{self.majority:.1%}",
            "macro-F1": f"{self.macro_f1:.3f}",
            "calibration error": "-" if error is None else f"{error:.3f}",
        }
        if len(self.folds) > 1:
            figures["by fold"] = ", ".join(f"{k}: {share:.1%}" for k, share in self.folds.items())
        answers = list(next(iter(self.confusion.values())))
        matrix = tabulate(
            [[k, f"{self.f1[k]:.3f}", *row.values()] for k, row in self.confusion.items()],
            ["label", "F1", *(f"as {answer}" for answer in answers)],
            colalign=["left", *["right"] * (len(answers) + 1)],
            disable_numparse=True,
        )
        return f"{tabulate(figures.items(), tablefmt='plain', disable_numparse=True)}\n\n{matrix}"


def wilson_interval(right: int, total: int) -> list[float]:
    """The ends of an accuracy's 95% interval."""
    return [float(end) for end in binomtest(right, total).proportion_ci(method="wilson")]


def _calibration(confidence: np.ndarray, right: np.ndarray) -> list[dict[str, float]]:
    bins = np.minimum(np.floor(confidence * _BINS), _BINS - 1)
    return [
        {
            "n": int(inside.sum()),
            "confidence": float(confidence[inside].mean()),
            "accuracy": float(right[inside].mean()),
        }
        for number in range(_BINS)
        if (inside := bins == number).any()
    ]
