"""Two ways to int8, both in standard operators that a CPU and a GPU can run.

Weights get seven bits: with eight, sums overflow on x86 processors without VNNI.
"""

import tempfile
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnxruntime import quantization

_LARGE_TABLE = 1 << 20


def is_convolutional(model: onnx.ModelProto) -> bool:
    """A vision transformer has one convolution, which cuts the picture into patches."""
    return sum(node.op_type == "Conv" for node in model.graph.node) > 1


def by_calibration(model: onnx.ModelProto, samples: Sequence[np.ndarray]) -> onnx.ModelProto:
    """With a fixed range for each layer, taken from the samples."""
    feeds = ({"input": sample[None]} for sample in samples)

    class Reader(quantization.CalibrationDataReader):  # type: ignore[misc]
        def get_next(self) -> dict[str, np.ndarray] | None:
            return next(feeds, None)

    layers = [node for node in model.graph.node if node.op_type in ("Conv", "Gemm")]
    with tempfile.TemporaryDirectory() as folder:
        full, small = Path(folder, "full.onnx"), Path(folder, "small.onnx")
        onnx.save(model, full)
        quantization.quantize_static(
            full,
            small,
            Reader(),
            op_types_to_quantize=["Conv", "Gemm", "Relu", "MaxPool", "Add"],
            # Scores that go through a softmax need more than 256 steps.
            nodes_to_exclude=[node.name for node in layers[-1:] if _is_softmax(model)],
            per_channel=True,
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
        )
        return onnx.load(small)


def _is_softmax(model: onnx.ModelProto) -> bool:
    return bool(model.graph.node[-1].op_type == "Softmax")


def by_token(model: onnx.ModelProto) -> onnx.ModelProto:
    """With a range for each token, found as it passes. Word vectors go to 16 bits.

    ONNX Runtime's own dynamic quantisation finds one range for a batch, so that an account's
    answer would depend on its neighbours. The model is changed in place.
    """
    writer = _Writer(model.graph)
    for node in model.graph.node:
        if node.op_type == "MatMul" and writer.is_matrix(node.input[1]):
            writer.product(*node.input, *node.output)
        elif node.op_type == "Gather" and writer.is_matrix(node.input[0], _LARGE_TABLE):
            writer.look_up(node)
        else:
            writer.nodes.append(node)
    writer.finish()
    return model


class _Writer:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self.graph = graph
        self.nodes: list[onnx.NodeProto] = []
        self.constants = {tensor.name: tensor for tensor in graph.initializer}
        self._made: dict[str, str] = {}
        self._numbers = count()

    def is_matrix(self, name: str, least: int = 0) -> bool:
        tensor = self.constants.get(name)
        if tensor is None or tensor.data_type != TensorProto.FLOAT:
            return False
        return len(tensor.dims) == 2 and tensor.dims[0] * tensor.dims[1] >= least

    def product(self, x: str, matrix: str, result: str) -> None:
        """x is low + step * codes, so x @ w is step * (codes @ w) + low * w's column sums."""
        weights = numpy_helper.to_array(self.constants[matrix])
        scales = np.maximum(np.abs(weights).max(axis=0) / 63, np.float32(1e-12))
        small = np.round(weights / scales).astype(np.int8)
        last, one, zero = np.array([-1]), np.array(1, np.float32), np.array(0, np.uint8)
        low = self.op("ReduceMin", x, last)
        span = self.op("Sub", self.op("ReduceMax", x, last), low)
        step = self.op("Max", self.op("Div", span, one * 255), one * np.float32(1e-12))
        codes = self.op("QuantizeLinear", self.op("Div", self.op("Sub", x, low), step), one, zero)
        # ONNX Runtime fuses these three into one product of integers.
        whole = self.op(
            "MatMul",
            self.op("DequantizeLinear", codes, one, zero),
            self.op("DequantizeLinear", small, scales, np.zeros(len(scales), np.int8), axis=1),
        )
        offsets = self.op("Mul", low, small.sum(axis=0, dtype=np.float32) * scales)
        self.nodes.append(helper.make_node("Add", [self.op("Mul", whole, step), offsets], [result]))

    def look_up(self, node: onnx.NodeProto) -> None:
        table = numpy_helper.to_array(self.constants[node.input[0]]).astype(np.float16)
        rows = self.op("Gather", table, node.input[1], **{a.name: a.i for a in node.attribute})
        self.nodes.append(helper.make_node("Cast", [rows], node.output, to=TensorProto.FLOAT))

    def op(self, op: str, *inputs: Any, **attributes: int) -> str:
        """A node, or the same one again: a layer's query, key and value share their input."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        if (key := repr((op, names, attributes))) not in self._made:
            self._made[key] = f"int8/{next(self._numbers)}"
            self.nodes.append(helper.make_node(op, names, [self._made[key]], **attributes))  # type: ignore[arg-type]
        return self._made[key]

    def _constant(self, values: np.ndarray) -> str:
        name = f"int8/{repr(values) if values.size == 1 else next(self._numbers)}"
        self.constants[name] = numpy_helper.from_array(np.asarray(values), name)
        return name

    def finish(self) -> None:
        used = {name for node in self.nodes for name in node.input}
        kept = [tensor for name, tensor in self.constants.items() if name in used]
        parts = self.graph.name, self.graph.input, self.graph.output
        self.graph.CopyFrom(helper.make_graph(self.nodes, *parts, kept))
