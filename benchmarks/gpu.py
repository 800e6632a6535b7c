"""Prints a GPU's rates beside eager PyTorch and the CPU: python benchmarks/gpu.py

The inputs are made up and the networks untrained, so it needs no data and no download.
"""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import timm
import torch
import transformers
from backbones import alone, described, eager_encoder, eager_vgg16, rates, speeds
from PIL import Image
from processes import announce
from tables import table
from timing import batch_seconds, single_seconds

import userkind

PICTURES, TEXTS, LABELLED = 1000, 5000, 120
WORDS = [f"w{number}" for number in range(30_000)]
ENCODERS = {
    "MiniLM-L6": {"hidden_size": 384, "intermediate_size": 1536, "num_hidden_layers": 6},
    "BERT base": {},
}
random = np.random.default_rng(0)


def labelled(**columns: list[str]) -> pl.DataFrame:
    return pl.DataFrame(columns).with_columns(kind=(pl.row_index() % 2).cast(str))


def made_up_pictures(folder: Path) -> pl.DataFrame:
    files = [str(folder / f"{number}.jpg") for number in range(PICTURES)]
    for file in files:
        Image.fromarray(random.integers(0, 256, (6, 6, 3), np.uint8)).resize((175, 175)).save(file)
    return labelled(image=files)


def made_up_bios() -> pl.DataFrame:
    lengths = random.integers(3, 45, TEXTS)
    return labelled(
        description=[" ".join(WORDS[n] for n in random.choice(len(WORDS), k)) for k in lengths]
    )


def compared(
    name: str, rows: pl.DataFrame, plugin: dict[str, Any], eager: Callable[[list[str]], Any]
) -> Iterator[list[str]]:
    """The peer; then a model trained on a GPU, and one trained on a CPU on each device."""
    inputs = rows[:, 0].to_list()
    one = single_seconds(eager, [[value] for value in inputs[:20]])
    peer = batch_seconds(eager, inputs)
    yield [f"{name}, eager PyTorch", "GPU", *speeds(len(rows), peer, peer, None, one)]
    for made_on, devices in {"cuda": ["cuda"], "cpu": ["cuda", "cpu"]}.items():
        with tempfile.TemporaryDirectory() as folder:
            alone(rows[:LABELLED], "kind", plugin, made_on).save(saved := Path(folder, "model"))
            for device in devices:
                model = userkind.load(saved, device=device)
                times = speeds(len(rows), peer, *rates(model, rows, device)[1])
                yield [described(name, model), "GPU" if device == "cuda" else "CPU", *times]


def backbones(folder: Path) -> Iterator[list[str]]:
    vgg16 = folder / "vgg16"
    timm.models._hub.save_for_hf(timm.create_model("vgg16"), vgg16, safe_serialization=True)
    eager = eager_vgg16(vgg16 / "model.safetensors", "cuda")
    plugin = {"use": "image", "model": str(vgg16)}
    yield from compared("VGG16", made_up_pictures(folder), plugin, eager)
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    tokenizer = transformers.BertTokenizer(vocab={token: n for n, token in enumerate(tokens)})
    for name, sizes in ENCODERS.items():
        tokenizer.save_pretrained(encoder := str(folder / name))
        transformers.BertModel(transformers.BertConfig(**sizes)).save_pretrained(encoder)
        plugin = {"use": "transformer", "model": encoder}
        yield from compared(name, made_up_bios(), plugin, eager_encoder(encoder, "cuda"))


def default_model() -> Iterator[list[str]]:
    example = userkind.read(Path(__file__).parents[1] / "examples/campaign.csv").to_polars()
    rows = example.drop("id", "handle", strict=False).sample(40_000, with_replacement=True, seed=0)
    for device in ("cpu", "cuda"):
        predict = userkind.load(device=device).predict
        one = single_seconds(predict, [rows[n : n + 1] for n in range(200)])
        yield [device, f"{len(rows) / batch_seconds(predict, rows):,.0f}", f"{one * 1e3:.2f} ms"]


if __name__ == "__main__":
    torch.manual_seed(0)
    print(torch.cuda.get_device_name(), end="\n\n")
    print(table(("The default model on", "Accounts/s", "One account"), list(default_model())))
    lines = []
    with tempfile.TemporaryDirectory() as temporary:
        for line in backbones(Path(temporary)):
            announce(" | ".join(line))
            lines.append(line)
    print("\n" + table(("Backbone", "Runs on", "Inputs/s", "Ratio", "Cached", "One input"), lines))
