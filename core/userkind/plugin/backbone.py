"""The contract for an extractor whose work is a large pretrained network."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from pydantic import Field, field_validator

from userkind.plugin.extractor import Dense, Extractor, Settings, State, numbered

if TYPE_CHECKING:
    from torch import nn

    from userkind.networks import Compiled


class Unusable(Exception):
    """An input that counts as missing. The message ends the sentence "each of them ..."."""


class BackboneOptions(Settings):
    """What every backbone's `Options` hold."""

    model: str
    """A name on huggingface.co, or a folder with the same files."""

    field: str
    sha256: str | None = Field(default=None, pattern="^[0-9a-fA-F]{64}$")
    precision: Literal["auto", "full", "int8", "fp16"] = "auto"
    epochs: int = Field(default=0, ge=0, le=1000)
    """How long to fine-tune on the labels. With 0, the network is frozen."""

    learning_rate: float = Field(default=3e-5, gt=0, le=1)

    @field_validator("model", mode="before")
    @classmethod
    def _as_text(cls, model: object) -> object:
        return str(model) if isinstance(model, Path) else model


class Backbone(Extractor):
    """Says how to load a network and prepare its inputs. The host does the rest.

    It fetches and checks the weights, fine-tunes, converts to ONNX, and runs the graph on inputs
    that it has not seen before. Only `source` and `prepare` run at prediction, without torch.
    """

    files: ClassVar[tuple[str, ...]] = ("config.json",)
    """What it needs from the model's folder, beside the weights."""

    ragged: ClassVar[bool] = False
    """Whether the arrays that `prepare` gives differ in length."""

    Options: ClassVar[type[BackboneOptions]] = BackboneOptions

    compiled: Compiled | None = None
    """The host's."""

    @property
    def output(self) -> Dense:  # type: ignore[override]
        return numbered(self.compiled.width if self.compiled else 0)

    def repository(self) -> str:
        """The name on huggingface.co that the option `model` stands for."""
        return str(self.options.model)

    def configure(self, folder: Path) -> State:
        """All that `prepare` needs. The host keeps the result as `self.state`."""
        return {}

    def network(self, folder: Path) -> nn.Module:
        """From a batch of `prepare`'s arrays, all of one shape, to a vector for each."""
        raise NotImplementedError

    def split(self, network: nn.Module) -> tuple[nn.Module | None, nn.Module]:
        """For fine-tuning: the part that stays frozen, if any, and the part after it."""
        return None, network

    def source(self, row: Any) -> bytes:
        """What a row of `Input` holds or names. Equal sources are computed once."""
        raise NotImplementedError

    def prepare(self, source: bytes) -> np.ndarray:
        """One input for the network. It runs on several threads, and may raise `Unusable`."""
        raise NotImplementedError
