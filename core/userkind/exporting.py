"""`export`: a model as one ONNX file that describes itself."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import onnx
from google.protobuf.message import EncodeError
from onnx import helper

from userkind.devices import open_session
from userkind.errors import UserkindError
from userkind.fields import OTHERS_WORDS
from userkind.files import PathLike, written_whole
from userkind.inference import Model, load
from userkind.inference.exported import Origin
from userkind.inference.feeds import most_characters
from userkind.inference.folder import CARD, GRAPH, MANIFEST
from userkind.onnx_file import serialise
from userkind.plugin import Graph, Tensor


def export(model: Model | PathLike | None, path: PathLike) -> dict[str, Any]:
    """Write a model, a folder's or the default one, and return the file's description.

    Its `supplied` names the tensors that the caller must make, and is empty for a portable model.
    """
    model = model if isinstance(model, Model) else load(model, device="cpu")
    if (place := Path(path).resolve()).name == GRAPH and place.with_name(MANIFEST).exists():
        raise UserkindError(f"{path} is part of a model folder. Choose another name.")
    graph, manifest = _with_backbones(model), model.manifest
    tensors = {t.name: _described(t) for t in onnx.load_from_string(graph).graph.input}
    description = {
        "name": model.name,
        "version": model.version,
        "targets": {
            name: {"classes": target.classes, "answers": target.answers}
            for name, target in model.targets.items()
        },
        "inputs": {name: _stock(name, kind) for name, kind in manifest.inputs.items()},
        "supplied": {
            name: tensor | {"extractor": saved.use, "package": saved.package}
            for name, tensor in tensors.items()
            if name not in manifest.inputs
            for saved in [manifest.extractors[name.rpartition(":")[0]]]
        },
    }
    whole = msgspec.structs.replace(manifest, checksums=model.checksums)
    card = model.files.get(CARD, b"").decode(errors="replace")
    origin = Origin(msgspec.Raw(msgspec.json.encode(whole)), card, len(graph))
    # Protocol buffers merge when they are joined. So the description is both ordinary metadata
    # and the file's last line, for the bindings that cannot read metadata, such as JavaScript's.
    line = b"\n" + msgspec.json.encode(description | {"origin": origin})
    helper.set_model_props(metadata := onnx.ModelProto(), {"userkind": line.decode()})
    with written_whole(path) as draft:
        draft.write_bytes(graph + metadata.SerializeToString())
    return description


def _stock(field: str, kind: str) -> dict[str, Any]:
    if kind == "number":
        return {"kind": kind}
    text = {"kind": kind, "max_characters": most_characters(field)}
    return text | {"drop": OTHERS_WORDS} if field == "text" else text


def _described(tensor: onnx.ValueInfoProto) -> dict[str, Any]:
    kind = tensor.type.tensor_type
    shape = [axis.dim_param or axis.dim_value for axis in kind.shape.dim]
    return {"type": helper.tensor_dtype_to_np_dtype(kind.elem_type).name, "shape": shape}


def _with_backbones(model: Model) -> bytes:
    """The model's graph, in which each backbone's graphs take the place of its vectors."""
    backbones = {
        f"{name}:values": (name, [model.files[c.file] for c in saved.backbone.conversions])
        for name, saved in model.manifest.extractors.items()
        if saved.backbone
    }
    if not backbones:
        return model.files[GRAPH]
    g, own = Graph(), onnx.load_from_string(model.files[GRAPH])
    inputs = [
        _backbone(g, *backbones[given.name])
        if given.name in backbones
        else g.input(given.name, (kind := _described(given))["type"], *kind["shape"])
        for given in own.graph.input
    ]
    kinds = {output.name: _described(output) for output in own.graph.output}
    outputs = {name: g.include(own, inputs, name, kind["type"]) for name, kind in kinds.items()}
    try:
        return serialise(g, outputs, {name: kind["shape"] for name, kind in kinds.items()}).content
    except (EncodeError, ValueError):
        raise UserkindError("The model is over 2 GiB, more than one ONNX file holds.") from None


def _backbone(g: Graph, instance: str, graphs: list[bytes]) -> Tensor:
    try:  # loading leaves them unopened, and the file will go to runtimes that check less
        for graph in graphs:
            open_session(graph)
    except Exception as error:  # ONNX Runtime's exceptions share no base class
        raise UserkindError(f"The backbone of {instance} cannot be opened: {error}") from error
    networks = list(map(onnx.load_from_string, graphs))
    kind = _described(networks[0].graph.input[0])
    rest = [f"{instance} {axis}" if isinstance(axis, str) else axis for axis in kind["shape"][1:]]
    values = g.input(f"{instance}:input", kind["type"], "accounts", *rest)
    for network in networks:
        values = g.include(network, [values], "output")
    return values.where(g.input(f"{instance}:present", bool, "accounts").reshape(-1, 1), np.nan)
