"""The head contract: a classifier on the fused vector, written into the model's graph."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from userkind.plugin.extractor import Array, Context, Settings
from userkind.plugin.graph import Tensor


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
