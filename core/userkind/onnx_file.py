"""Writes a `Graph` as an ONNX model, with only what its outputs need."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import compose, helper, numpy_helper

from userkind.devices import open_session
from userkind.plugin import Array, Graph, Tensor
from userkind.plugin.graph import ELEMENT_TYPES, OPSETS, Node

_IR_VERSION = 9
_ROWS = 4096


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
    weights: dict[bytes, str] = {}
    for name, node in g.nodes.items():
        if name in needed:
            _add(body, name, node, weights)
    for name, tensor in outputs.items():
        body.node.append(helper.make_node("Identity", [tensor.name], [name]))
        kind = ELEMENT_TYPES[tensor.dtype]
        body.output.append(helper.make_tensor_value_info(name, kind, shapes.get(name)))
    others = {node.domain: 1 for node in body.node if node.domain not in OPSETS}
    opsets = [helper.make_opsetid(*opset) for opset in (OPSETS | others).items()]
    model = helper.make_model(
        body, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="userkind"
    )
    return OnnxFile(model.SerializeToString(), [given.name for given in body.input])


def computed(work: Callable[..., Tensor], *matrices: Array) -> Array:
    """Do a piece of graph work on matrices now, so that training sees what prediction will."""
    g, named = Graph(), {str(place): x for place, x in enumerate(matrices)}
    inputs = [g.input(name, np.float32, "accounts", x.shape[1]) for name, x in named.items()]
    session = open_session(serialise(g, {"result": work(*inputs)}).content)
    starts = range(0, len(matrices[0]) or 1, _ROWS)
    feeds = ({name: x[at : at + _ROWS] for name, x in named.items()} for at in starts)
    return np.concatenate([session.run(None, feed)[0] for feed in feeds])


def _add(body: onnx.GraphProto, name: str, node: Node, weights: dict[bytes, str]) -> None:
    """`weights` names those that included models have brought, so that each is stored once."""

    def alias(source: str, name: str) -> None:
        body.node.append(helper.make_node("Identity", [source], [name]))

    if node.model is None:
        made = helper.make_node(node.op, node.inputs, [name], domain=node.domain, **node.attributes)
        body.node.append(made)
    elif node.op:
        alias(f"{node.inputs[0]}/{node.op}", name)
    else:
        inner = compose.add_prefix_graph(node.model.graph, f"{name}/")
        for source, given in zip(node.inputs, inner.input, strict=True):
            alias(source, given.name)
        for weight in inner.initializer:
            own = weight.name
            weight.ClearField("name")
            first = weights.setdefault(hashlib.sha1(weight.SerializeToString()).digest(), own)
            weight.name = own
            if first == own:
                body.initializer.append(weight)
            else:
                alias(first, own)
        body.node.extend(inner.node)
