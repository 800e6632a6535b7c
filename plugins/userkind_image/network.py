"""The torch side, which only training imports."""

import json
from pathlib import Path
from typing import Any

import timm
import torch
from timm.data import infer_imagenet_subset, resolve_data_config
from timm.models.vgg import VGG
from torch import nn

from userkind.plugin import UserkindError


def hub_name(name: str) -> str:
    """Where timm keeps the weights of a name such as resnet18."""
    known = timm.list_pretrained()
    if name not in known and name not in {full.partition(".")[0] for full in known}:
        raise UserkindError(f'"{name}" is neither a folder nor in timm.list_pretrained().')
    return str(timm.get_pretrained_cfg_value(name, "hf_hub_id"))


def preprocessing(folder: Path) -> dict[str, Any]:
    config = json.loads((folder / "config.json").read_bytes())
    if "architecture" not in config:
        raise UserkindError(f"{folder / 'config.json'} does not describe a model of timm.")
    given = config.get("pretrained_cfg", config)
    return {**config, **given, **resolve_data_config(pretrained_cfg=given)}


def load(folder: Path, size: int | None, probabilities: bool) -> nn.Module:
    config = preprocessing(folder)
    options: dict[str, Any] = {} if probabilities else {"num_classes": 0}
    if size and config.get("fixed_input_size"):
        options["img_size"] = size
    model = timm.create_model(f"local-dir:{folder}", pretrained=True, exportable=True, **options)
    # What CLIP has in the place of classes is a projection.
    is_clip = "_clip_" in config["architecture"] and not infer_imagenet_subset(model)
    if probabilities and (is_clip or not model.num_classes):
        raise UserkindError('This backbone has no classes. Set output = "features".')
    body = _as_in_torchvision(model) if isinstance(model, VGG) else model
    last = [nn.Softmax(dim=1)] * probabilities
    return nn.Sequential(Normalise(config["mean"], config["std"]), body, *last).eval()


class Normalise(nn.Module):
    """From bytes by row, column and colour to what a backbone was trained on."""

    def __init__(self, mean: list[float], deviation: list[float]) -> None:
        super().__init__()
        self.mean = nn.Buffer(255 * torch.tensor(mean)[:, None, None])
        self.scale = nn.Buffer(1 / (255 * torch.tensor(deviation)[:, None, None]))

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return (pixels.permute(0, 3, 1, 2).float() - self.mean) * self.scale


def _as_in_torchvision(vgg: VGG) -> nn.Module:
    """timm writes the dense layers as convolutions, which read their weights for each picture."""

    def dense(convolution: nn.Conv2d) -> nn.Linear:
        layer = nn.Linear(1, 1)
        layer.weight, layer.bias = nn.Parameter(convolution.weight.flatten(1)), convolution.bias  # type: ignore[assignment]
        return layer

    first, second = dense(vgg.pre_logits.fc1), dense(vgg.pre_logits.fc2)
    return nn.Sequential(
        *(vgg.features, nn.AdaptiveAvgPool2d(7), nn.Flatten()),
        *(first, nn.ReLU(), nn.Dropout(), second, nn.ReLU(), vgg.head.fc),
    )
