"""Fits, calibrates and evaluates models."""

from userkind.errors import needing

with needing("train", "Training or evaluating"):
    from userkind.training.evaluation import Evaluation, evaluate
    from userkind.training.fitting import train

__all__ = ["Evaluation", "evaluate", "train"]
