"""What a profile picture shows, from VGG16 or any other backbone of timm."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field

from userkind.plugin import (
    Backbone,
    BackboneOptions,
    Context,
    Extractor,
    State,
    hookimpl,
    one_field,
)

if TYPE_CHECKING:
    from torch import nn


class Picture(Backbone):
    """A picture's ImageNet probabilities, or the features of the layer before them."""

    name = "image"

    class Options(BackboneOptions):
        model: str = "timm/vgg16.tv_in1k"
        field: str = "image"
        output: Literal["features", "probabilities"] = "features"
        size: int | None = Field(default=None, ge=32, le=1024)
        """The side in pixels, if not the backbone's own."""

        tune: Literal["auto", "top", "all"] = "auto"
        """What `epochs` trains: by default the top layers on a CPU, and all on a GPU."""

    def __init__(self, options: Any, context: Context) -> None:
        super().__init__(options, context)
        self.Input = one_field(options.field, Any)

    def repository(self) -> str:
        if "/" in self.options.model:
            return super().repository()
        from userkind_image.network import hub_name

        return hub_name(self.options.model)

    def configure(self, folder: Path) -> State:
        from userkind_image.network import preprocessing

        config = preprocessing(folder)
        size = self.options.size or config["input_size"][-1]
        return {"framing": json.dumps([size, config["crop_pct"], config["interpolation"]])}

    def network(self, folder: Path) -> nn.Module:
        from userkind_image.network import load

        # Fine-tuning puts the user's classes in the place of ImageNet's.
        probabilities = self.options.output == "probabilities" and not self.options.epochs
        return load(folder, self.options.size, probabilities)

    def split(self, network: nn.Module) -> tuple[nn.Module | None, nn.Module]:
        usual = "all" if self.context.device == "cuda" else "top"
        if (usual if self.options.tune == "auto" else self.options.tune) == "all":
            return None, network
        from userkind_image.layers import split_off_top

        return split_off_top(network)

    def source(self, row: Any) -> bytes:
        from userkind_image.pictures import content

        return content(getattr(row, self.options.field))

    def prepare(self, source: bytes) -> np.ndarray:
        from userkind_image.pictures import pixels

        return pixels(source, *json.loads(str(self.state["framing"])))


@hookimpl
def userkind_extractors() -> list[type[Extractor]]:
    return [Picture]
