"""A torch network as an ONNX graph at full precision."""

import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import onnx
import torch

from userkind.errors import UserkindError
from userkind.plugin.graph import OPSETS

MAX_PARAMETERS = 500_000_000  # an ONNX file holds 2 GiB


def export(network: torch.nn.Module, example: np.ndarray, ragged: bool) -> bytes:
    """For any size of batch, and if `ragged` for any length of its arrays."""
    axes = dict(enumerate(["batch", "length"][: 1 + ragged]))
    return exported(network, {"input": (np.stack([example, example]), axes)}, ["output"])


def exported(
    network: torch.nn.Module,
    inputs: Mapping[str, tuple[np.ndarray, dict[int, str]]],
    outputs: list[str],
) -> bytes:
    """Each input has an example, and names for its axes of any size."""
    if (size := sum(weight.numel() for weight in network.parameters())) > MAX_PARAMETERS:
        raise UserkindError(
            f"The network has {size:,} parameters, and may have {MAX_PARAMETERS:,} at most."
        )
    batch = tuple(torch.from_numpy(example) for example, _ in inputs.values())
    with torch.no_grad():  # the exporter would bury any error in advice for its own makers
        network.cpu().eval()(*batch)
    with quiet_libraries():
        program = torch.onnx.export(
            network,
            batch,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_shapes=tuple(axes for _, axes in inputs.values()),
            opset_version=OPSETS[""],
            verbose=False,
        )
    assert program
    model: onnx.ModelProto = program.model_proto
    # The exporter notes where each node came from, with the paths of this machine.
    graph = model.graph
    del graph.value_info[:]
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")
    return bytes(model.SerializeToString())


def check_device(device: str) -> None:
    if device == "cuda" and not torch.cuda.is_available():
        raise UserkindError("PyTorch finds no GPU. Install its CUDA build, or use --device cpu.")


@contextmanager
def quiet_libraries() -> Iterator[None]:
    """Hold back the exporter's and the quantiser's notes, on which no user can act."""
    before, handlers = logging.root.manager.disable, list(logging.root.handlers)
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
        logging.root.handlers = handlers  # logging to the root gives it one
