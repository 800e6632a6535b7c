"""Writes a `Graph` as an ONNX model, with only what its outputs need."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import compose, helper, numpy_helper

from userkind.devices import open_session
from userkind.plugin import Array, Graph, Tensor
from userkind.plugin.graph import ELEMENT_TYPES, OPSETS, Node

_IR_VERSION = 9


@dataclass(frozen=True)
class OnnxFile:
    """A model's bytes, and the names of the inputs that are left in it."""

    content: bytes
    inputs: list[str]


def serialise(
    g: Graph, outputs: Mapping[str, Tensor], shapes: Mapping[str, list[int | str]] = {}
) -> OnnxFile:
    needed = {tensor.name for tensor in outputs.values()}
    for name, node in reversed(g.nodes.items()):
        if name in needed:
            needed.update(node.inputs)
    body = onnx.GraphProto(name="userkind")
    for name, (dtype, shape) in g.inputs.items():
        if name in needed:
            body.input.append(helper.make_tensor_value_info(name, ELEMENT_TYPES[dtype], shape))
    body.initializer.extend(
        numpy_helper.from_array(array, name)
        for name, array in g.constants.items()
        if name in needed
    )
    for name, node in g.nodes.items():
        if name in needed:
            _add(body, name, node)
    for name, tensor in outputs.items():
        body.node.append(helper.make_node("Identity", [tensor.name], [name]))
        kind = ELEMENT_TYPES[tensor.dtype]
        body.output.append(helper.make_tensor_value_info(name, kind, shapes.get(name)))
    opsets = [helper.make_opsetid(*opset) for opset in OPSETS.items()]
    model = helper.make_model(
        body, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="userkind"
    )
    return OnnxFile(model.SerializeToString(), [given.name for given in body.input])


def computed(work: Callable[[Tensor], Tensor], x: Array) -> Array:
    """Do a piece of graph work on a matrix now, so that training sees what prediction will."""
    g = Graph()
    file = serialise(g, {"result": work(g.input("x", np.float32, "accounts", x.shape[1]))})
    session = open_session(file.content)
    parts = np.array_split(x, 1 + len(x) // 4096)
    return np.concatenate([session.run(None, {"x": part})[0] for part in parts])


def _add(body: onnx.GraphProto, name: str, node: Node) -> None:
    if node.model is None:
        made = helper.make_node(node.op, node.inputs, [name], domain=node.domain, **node.attributes)
        body.node.append(made)
        return
    inner = compose.add_prefix_graph(node.model.graph, f"{name}/")
    for source, given in zip(node.inputs, inner.input, strict=True):
        body.node.append(helper.make_node("Identity", [source], [given.name]))
    body.initializer.extend(inner.initializer)
    body.node.extend(inner.node)
    body.node.append(helper.make_node("Identity", [f"{name}/{node.op}"], [name]))
