"""Prints the backbones beside eager PyTorch: python benchmarks/backbones.py DATA"""

import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import polars as pl
import torch
import torchvision
import transformers
import workload
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.torch import load_file
from sklearn.linear_model import RidgeClassifierCV
from sklearn.metrics import f1_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tables import table
from timing import empty_cache, single_seconds

import userkind
from userkind.in_memory import as_accounts
from userkind.inference.encoding import encode
from userkind.inference.feeds import input_rows
from userkind.inference.restoring import restore
from userkind.plugin import Context
from userkind.registry import load_recipe
from userkind.threads import cores

VGG16 = "timm/vgg16.tv_in1k"
TEXTS = 2000
PASSES = 3  # userkind's take only seconds, which a moment's noise would sway


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = perf_counter()
    return work(*arguments), perf_counter() - start


def alone(pictures: pl.DataFrame, target: str, plugin: dict[str, Any], device: str) -> Any:
    """A model of one backbone."""
    others = {f"extractors.{name}": False for name in load_recipe("fast").extractors}
    settings = others | {"extractors.net": plugin}
    return userkind.train(pictures, target, settings=settings, device=device)


def rates(model: Any, rows: pl.DataFrame, device: str) -> tuple[np.ndarray, list[float]]:
    """The backbone's features; and the seconds with a cold cache, a warm one, and for one input."""
    with empty_cache():
        model.predict(rows[:1])
        one = single_seconds(model.predict, [rows[n : n + 1] for n in range(1, 21)])
    passes = []
    for _ in range(PASSES):
        with empty_cache():
            passes.append([timed(model.predict, rows)[1] for _ in range(2)])
    saved = model.manifest.extractors["net"]
    backbone: Any = restore("net", saved, model.files, Context(device=device))
    inputs = input_rows(backbone, as_accounts(rows))[1]
    return np.array(encode(backbone, inputs)), [*np.median(passes, axis=0), one]


def eager_vgg16(file: str | Path, device: str) -> Callable[[list[str]], np.ndarray]:
    """torchvision's model and preprocessing, up to the layer before the probabilities."""
    model = torchvision.models.vgg16().eval()
    weights = load_file(file)
    names = {"classifier.0": "pre_logits.fc1", "classifier.3": "pre_logits.fc2"}
    model.classifier[6] = torch.nn.Identity()
    for name, weight in model.state_dict().items():
        layer, _, kind = name.rpartition(".")
        weight.copy_(weights[f"{names.get(layer, layer)}.{kind}"].reshape(weight.shape))
    model.to(device)
    prepare = torchvision.models.VGG16_Weights.IMAGENET1K_V1.transforms()

    @torch.inference_mode()
    def run(files: list[str]) -> np.ndarray:
        groups = (files[start : start + 16] for start in range(0, len(files), 16))
        stacks = (torch.stack([prepare(Image.open(f).convert("RGB")) for f in g]) for g in groups)
        return torch.cat([model(stack.to(device)) for stack in stacks]).cpu().numpy()

    return run


def eager_encoder(name: str, device: str) -> Callable[[list[str]], None]:
    """As sentence-transformers runs it: sorted by length, in padded batches of 32."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModel.from_pretrained(name).eval().to(device)

    @torch.inference_mode()
    def run(texts: list[str]) -> None:
        ordered = sorted(texts, key=len)
        for start in range(0, len(texts), 32):
            options = {
                "padding": True,
                "truncation": True,
                "max_length": 64,
                "return_tensors": "pt",
            }
            model(**tokenizer(ordered[start : start + 32], **options).to(device))[0].cpu()

    return run


def probed(features: np.ndarray, pictures: pl.DataFrame) -> list[str]:
    """Accuracy and macro-F1 in five folds, with one classifier for every side."""
    y, folds = pictures["user_type"].to_numpy(), PredefinedSplit(pictures["fold"].cast(int))
    classifier = make_pipeline(StandardScaler(), RidgeClassifierCV(np.logspace(1, 5, 9)))
    found = cross_val_predict(classifier, features, y, cv=folds)
    return [f"{np.mean(found == y):.1%}", f"{f1_score(y, found, average='macro'):.3f}"]


def speeds(count: int, peer: float, cold: float, warm: float | None, one: float) -> list[str]:
    again = f"{count / warm:,.0f}" if warm else "–"
    return [f"{count / cold:,.1f}", f"{peer / cold:.1f}", again, f"{one * 1e3:,.0f} ms"]


def described(name: str, model: Any) -> str:
    graph = model.manifest.extractors["net"].backbone.frozen
    return f"{name}, {graph.precision}" + f" (error {graph.error:.1%})" * bool(graph.error)


def picture_table(data: Path) -> str:
    pictures = workload.portraits(data)
    files = pictures["image"].to_list()
    eager = eager_vgg16(hf_hub_download(VGG16, "model.safetensors"), "cpu")
    one = single_seconds(eager, [[file] for file in files[:10]])
    features, peer = timed(eager, files)
    lines = [
        [
            "VGG16, eager torchvision",
            *speeds(len(files), peer, peer, None, one),
            *probed(features, pictures),
        ]
    ]
    for name, options in {
        "VGG16": {"model": VGG16},
        "CLIP ViT-B/32 at 128 pixels": load_recipe("accurate").extractors["image"].options,
        "MobileNetV3": {"model": "timm/mobilenetv3_large_100.ra_in1k"},
    }.items():
        model = alone(pictures, "user_type", {"use": "image", **options}, "cpu")
        features, seconds = rates(model, pictures, "cpu")
        lines.append(
            [
                described(name, model),
                *speeds(len(files), peer, *seconds),
                *probed(features, pictures),
            ]
        )
    return table(
        ("Backbone", "Files/s", "Ratio", "Cached", "One file", "Accuracy", "Macro-F1"), lines
    )


def text_table(data: Path) -> str:
    accounts = workload.crowdflower(data).select("description", "user_type").drop_nulls()
    bios, lines = accounts.unique("description", maintain_order=True)[:TEXTS], []
    texts = bios["description"].to_list()
    for name in ("all-MiniLM-L6-v2", "all-mpnet-base-v2"):
        eager = eager_encoder(hub_name := f"sentence-transformers/{name}", "cpu")
        one = single_seconds(eager, [[text] for text in texts[1:21]])
        peer = timed(eager, texts)[1]
        lines.append([f"{name}, eager transformers", *speeds(TEXTS, peer, peer, None, one)])
        model = alone(bios[:200], "user_type", {"use": "transformer", "model": hub_name}, "cpu")
        lines.append([described(name, model), *speeds(TEXTS, peer, *rates(model, bios, "cpu")[1])])
    return table(("Backbone", "Bios/s", "Ratio", "Cached", "One bio"), lines)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    torch.set_num_threads(cores())
    for make in (picture_table, text_table):
        print(make(Path(sys.argv[1]).resolve()), end="\n\n", flush=True)
