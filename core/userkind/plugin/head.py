"""The head contract: a classifier on the fused vector, written into the model's graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from userkind.plugin.extractor import Array, Context, Settings
from userkind.plugin.graph import Tensor

if TYPE_CHECKING:
    from torch import nn


class Head:
    """Chooses among the classes of one branching, such as female and male within individual."""

    name: ClassVar[str]

    holds: ClassVar[str] = ""
    """For the card: whatever it keeps of the training accounts, beyond learned weights."""

    Options: ClassVar[type[BaseModel]] = Settings

    def __init__(self, options: Any, context: Context) -> None:
        self.options = options
        self.context = context

    def fit(self, x: Array, y: NDArray[np.intp], weights: Array) -> None:
        """Learn from standardised, filled features. `y` counts from 0 and holds every class."""
        raise NotImplementedError

    def graph(self, x: Tensor) -> Tensor:
        """A float32 score for each account and class, such as log odds. The host calibrates them.

        For two classes, one column will do: how far the second is ahead.
        """
        raise NotImplementedError


class JointOptions(Settings):
    """How the host trains a `JointHead`. docs/yun.md describes each setting."""

    optimiser: Literal["adam", "adadelta", "sgd"] = "adam"
    learning_rate: float = Field(default=1e-3, gt=0, le=10)
    decay: float = Field(default=1e-2, ge=0, le=10)
    search: bool = False
    epochs: int = Field(default=30, ge=1, le=1000)
    patience: int = Field(default=3, ge=1)
    batch: int = Field(default=32, ge=1, le=4096)
    pieces: int = Field(default=4, ge=0)
    thinning: float = Field(default=0.2, ge=0, le=0.9)
    auxiliary: float = Field(default=1, ge=0, le=100)
    averaging: float = Field(default=0.9, ge=0, lt=1)
    smoothing: float = Field(default=0.1, ge=0, le=0.5)
    balance: float = Field(default=0.5, ge=0, le=1)
    blend: float = Field(default=0, ge=0, lt=1)
    targets: Literal["together", "apart"] = "together"
    validation: float = Field(default=0.2, ge=0.05, le=0.4)
    test: float = Field(default=0.2, ge=0, le=0.4)
    precision: Literal["full", "int8"] = "full"


class JointHead(Head):
    """A torch classifier, which the host trains together with the extractors' own networks."""

    Options: ClassVar[type[JointOptions]] = JointOptions

    def network(self, inputs: int, outputs: int) -> nn.Module:
        """A new network from the joined vectors to a score for each class of every target."""
        raise NotImplementedError
