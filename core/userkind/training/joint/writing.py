"""Writes a trained torch network into a model's graph, and checks that it does the same there."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import nn

from userkind.devices import open_session
from userkind.errors import UserkindError, blaming
from userkind.onnx_file import serialise
from userkind.plugin import Graph, JointHead, Tensor, Trainable
from userkind.training.backbones.export import exported, quiet_libraries

Sample = Mapping[str, np.ndarray]

_OUTPUTS = ("vectors", "attention")
_MAX_ERROR = {"full": 1e-3, "int8": 0.1}  # as a share of the vectors' size


def written(
    network: nn.Module,
    sample: Sample,
    inputs: Sequence[Tensor],
    owner: Trainable | JointHead,
    precision: str = "full",
) -> list[Tensor]:
    """The network's outputs for these `inputs`, of which `sample` has an example."""
    with blaming(f"plugin {owner.name}"), torch.no_grad():
        # An exporter would take a batch of one for the only size.
        doubled = {name: np.concatenate([values, values]) for name, values in sample.items()}
        found = network(*map(torch.from_numpy, sample.values()))
        expected = list(found) if isinstance(found, tuple) else [found]
        names = list(_OUTPUTS[: len(expected)])
        model = _by_hand(network, sample, owner) or _by_torch(network, doubled, names)
        if not _error(model, sample, expected[0].numpy()) <= _MAX_ERROR["full"]:
            raise ValueError("its network gives other results in ONNX than in torch")
        if precision == "int8":
            model = _in_int8(model)
            if not (error := _error(model, sample, expected[0].numpy())) <= _MAX_ERROR["int8"]:
                raise UserkindError(
                    f"int8 is refused for {owner.name}: its error is {error:.0%}. "
                    'Set head.precision = "full".'
                )
    return [inputs[0].graph.include(model, inputs, name) for name in names]


def _axes(name: str, values: np.ndarray) -> dict[int, str]:
    return {0: "batch", 1: "length"} if name == "indices" else {0: "batch"}


def _by_hand(
    network: nn.Module, sample: Sample, owner: Trainable | JointHead
) -> onnx.ModelProto | None:
    """From the plugin's own graph, or from plain layers. The exporter takes seconds."""
    g = Graph()
    inputs = [
        g.input(name, values.dtype, *(dict(enumerate(values.shape)) | _axes(name, values)).values())
        for name, values in sample.items()
    ]
    made = owner.network_graph(network, *inputs) if isinstance(owner, Trainable) else None
    if made is None and (made := _layers(network, inputs[0])) is None:
        return None
    outputs = dict(zip(_OUTPUTS, made if isinstance(made, tuple) else [made], strict=False))
    return onnx.load_from_string(serialise(g, outputs).content)


def _layers(network: nn.Module, x: Tensor) -> Tensor | None:
    for layer in network if type(network) is nn.Sequential else [network]:
        if type(layer) is nn.Linear and layer.bias is not None:
            x = x.linear(layer.weight.numpy().T, layer.bias.numpy())
        elif type(layer) is nn.ReLU:
            x = x.apply("Relu")
        elif type(layer) is not nn.Dropout:
            return None
    return x


def _by_torch(network: nn.Module, sample: Sample, outputs: list[str]) -> onnx.ModelProto:
    inputs = {name: (values, _axes(name, values)) for name, values in sample.items()}
    if "indices" in sample:  # and a length of one likewise
        inputs["indices"] = np.pad(sample["indices"], ((0, 0), (0, 1))), inputs["indices"][1]
    return onnx.load_from_string(exported(network, inputs, outputs))


def _in_int8(model: onnx.ModelProto) -> onnx.ModelProto:
    from onnxruntime.quantization import quantize_dynamic

    with tempfile.TemporaryDirectory() as folder, quiet_libraries():
        path = Path(folder, "model.onnx")
        quantize_dynamic(model, path, ["LSTM", "MatMul"], per_channel=True, reduce_range=True)
        return onnx.load(path)


def _error(model: onnx.ModelProto, sample: Sample, expected: np.ndarray) -> float:
    session = open_session(model.SerializeToString())
    found = session.run(None, {given.name: sample[given.name] for given in session.get_inputs()})[0]
    return float(np.linalg.norm(found - expected) / max(float(np.linalg.norm(expected)), 1e-9))
