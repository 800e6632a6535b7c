"""Makes a graph smaller and quicker, and keeps the result only if it agrees with the original."""

import logging
from collections.abc import Sequence

import numpy as np
import onnx
from msgspec.structs import replace

from userkind.assets import checksum
from userkind.devices import Device
from userkind.errors import UserkindError
from userkind.networks import Conversion, Network, Precision
from userkind.training.backbones import int8
from userkind.training.backbones.export import quiet_libraries

# The squared error of the outputs, as a share of how much they differ from one input to another.
MAX_ERROR = 0.1
FEWEST_SAMPLES = 16

log = logging.getLogger("userkind")


def converted(
    graph: bytes, samples: Sequence[np.ndarray], wanted: str, device: Device, name: str
) -> Network:
    """The graph in the `wanted` precision. "auto" falls back on full precision, and says so."""
    full = _network(graph, "full", device)
    if wanted == "full":
        return full
    halved = wanted == "fp16" or (wanted, device) == ("auto", "cuda")
    precision: Precision = "fp16" if halved else "int8"
    if len(samples) < FEWEST_SAMPLES:
        problem = f"it takes {FEWEST_SAMPLES} different inputs to check it"
    else:
        # No sample both sets the ranges and checks them.
        calibration, check = samples[::2], samples[1::2]
        model = onnx.load_from_string(graph)
        calibrated = precision == "int8" and int8.is_convolutional(model)
        with quiet_libraries():
            small = _reduced(model, precision, calibration if calibrated else ())
        network = _network(small.SerializeToString(), precision, device)
        if (error := _error(full, network, check)) <= MAX_ERROR:
            network.conversion = replace(network.conversion, error=error, calibrated=calibrated)
            return network
        problem = f"its error is {error:.1%}, and at most {MAX_ERROR:.0%} is allowed"
    if wanted != "auto":
        raise UserkindError(
            f'{precision} is refused for {name}: {problem}. Set precision = "full".'
        )
    log.info("%s runs at full precision. %s is refused: %s.", name, precision, problem)
    return full


def _reduced(
    model: onnx.ModelProto, precision: Precision, calibration: Sequence[np.ndarray]
) -> onnx.ModelProto:
    if precision == "int8":
        return int8.by_calibration(model, calibration) if calibration else int8.by_token(model)
    from onnxruntime.transformers.float16 import convert_float_to_float16

    halved: onnx.ModelProto = convert_float_to_float16(model, keep_io_types=True)
    return halved


def _network(content: bytes, precision: Precision, device: Device) -> Network:
    return Network(Conversion(checksum(content), precision), content, device)


def _error(full: Network, small: Network, samples: Sequence[np.ndarray]) -> float:
    right = dict(full.each(enumerate(samples)))
    try:
        errors = [np.square(y - right[n]).mean() for n, y in small.each(enumerate(samples))]
    except FloatingPointError:
        return np.inf
    variance = float(np.var([*right.values()], axis=0).mean())
    return round(float(np.mean(errors)) / max(variance, 1e-30), 5)
