"""A model from a stranger reads nothing outside its folder, and is refused before it does harm."""

import hashlib
import io
import json
import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import userkind
from userkind import UserkindError

STORED = Path(__file__).parent / "fixtures/models/format-1"
ROWS = [{"follower_count": 50, "handle": "ann"}]
IN_PYTHON = {"package": "userkind", "revision": 1, "options": {}, "portable": False}
TWO = ["practitioner", "promotional"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("secret").write_bytes(bytes(64))
    return shutil.copytree(STORED, tmp_path / "model")


def change(folder, files={}, **fields):  # noqa: B006
    """With checksums that fit, as anyone can make them."""
    manifest = json.loads((folder / "model.json").read_text()) | fields
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
        manifest["checksums"][name] = digest(content)
    (folder / "model.json").write_text(json.dumps(manifest))


def digest(content):
    return hashlib.sha256(content).hexdigest()


def graph_with(*nodes, **parts):
    """The stored graph, with one more output that the nodes make."""
    model = onnx.load(STORED / "model.onnx")
    model.graph.node.extend(nodes)
    model.graph.output.append(helper.make_empty_tensor_value_info("extra"))
    for name, items in parts.items():
        getattr(model.graph, name).extend(items)
    return model.SerializeToString()


def constant(name, value):
    return helper.make_node("Constant", [], [name], value=numpy_helper.from_array(np.array(value)))


def elsewhere(location):
    tensor = TensorProto(name="w", data_type=TensorProto.UINT8, dims=[64])
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value=str(location))
    return tensor


COPY = helper.make_node("Identity", ["w"], ["extra"])


@pytest.mark.parametrize("place", ["weight", "constant", "branch"])
def test_a_graph_takes_no_weights_from_another_file(folder, place):
    for location in ("secret", folder.parent / "secret", "../secret"):
        tensor = elsewhere(location)
        inner = helper.make_graph(
            [], "inner", [], [helper.make_empty_tensor_value_info("w")], [tensor]
        )
        branch = helper.make_node("If", ["c"], ["extra"], then_branch=inner, else_branch=inner)
        graph = {
            "weight": graph_with(COPY, initializer=[tensor]),
            "constant": graph_with(helper.make_node("Constant", [], ["extra"], value=tensor)),
            "branch": graph_with(constant("c", True), branch),
        }[place]
        change(folder, {"model.onnx": graph})
        with pytest.raises(UserkindError, match="weights in another file"):
            userkind.load(folder)


def loop():
    kinds = {"turn": TensorProto.INT64, "go": TensorProto.BOOL}
    turn, go = (helper.make_tensor_value_info(name, kind, []) for name, kind in kinds.items())
    body = helper.make_graph([], "body", [turn, go], [go, turn])
    node = helper.make_node("Loop", ["n", "c"], ["extra"], body=body)
    return graph_with(constant("n", 3), constant("c", True), node)


def sparse():
    values, places = (numpy_helper.from_array(np.array([1]), name) for name in "wi")
    return graph_with(COPY, sparse_initializer=[helper.make_sparse_tensor(values, places, [9])])


def vast():
    node = helper.make_node("ConstantOfShape", ["n"], ["extra"])
    return graph_with(constant("n", [(2 << 30) + 1]), node)


@pytest.mark.parametrize(
    ("graph", "message"), [(loop, "a loop"), (sparse, "sparse tensor"), (vast, "Available memory")]
)
def test_a_graph_cannot_ask_for_endless_time_or_memory(folder, graph, message):
    change(folder, {"model.onnx": graph()})
    with pytest.raises(UserkindError, match=message):
        userkind.load(folder)


@pytest.mark.parametrize("name", ["model.json", "model.onnx", "CARD.md"])
def test_a_link_may_lead_within_the_folder_and_not_out(folder, name):
    (folder / name).symlink_to((folder / name).rename(folder / "moved"))
    userkind.load(folder)
    (folder / "moved").symlink_to((folder / "moved").rename(folder.parent / "outside"))
    with pytest.raises(UserkindError, match="link out of"):
        userkind.load(folder)


def test_no_name_leads_out_or_to_a_pipe(folder):
    (folder / "up").symlink_to(folder.parent)
    os.mkfifo(folder / "pipe")
    own = json.loads((folder / "model.json").read_text())["checksums"]
    for name in ("../secret", str(folder.parent / "secret"), "up/secret", "pipe", "a\0", "a" * 999):
        change(folder, checksums=own | {name: digest(bytes(64))})
        with pytest.raises(UserkindError, match=r"lacks its file|link out of"):
            userkind.load(folder)


def test_an_assets_name_is_no_path(folder):
    change(folder, assets={str(folder.parent / "secret"): digest(bytes(64))})
    with pytest.raises(UserkindError, match="needs the asset"):
        userkind.load(folder)


def backbone(checksum, width=4):
    frozen = {"checksum": checksum, "precision": "full"}
    held = {"origin": {"sha256": ""}, "width": width, "frozen": frozen, "tuned": None}
    return {"net": IN_PYTHON | {"use": "image", "backbone": held}}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"targets": {"role": {"classes": TWO, "parents": {"a": "b", "b": "a"}}}}, "cycle"),
        ({"targets": {"role": {"classes": ["unknown", TWO[1]]}}}, "name of its own"),
        ({"targets": {"role": {"classes": [*TWO, *map(str, range(999))]}}}, "at most"),
        ({"priors": {"role": []}}, "does not match its target"),
        ({"priors": {"role": [1, -1]}}, "priors"),
        ({"trained_on": {}}, "does not match its target"),
        ({"recipe": {"name": "r"}}, "training"),
        ({"scores": {"test": {"role": {"n": "many"}}}}, "int"),
        ({"scores": {"elsewhere": {"n": "many", "accuracy": 0.5}}}, "int"),
        ({"extractors": backbone("../../secret")}, "lists no backbones"),
        ({"extractors": backbone("0", 10**7)}, "width"),
    ],
)
def test_a_manifest_that_makes_no_sense_is_refused(folder, fields, message):
    change(folder, **fields)
    with pytest.raises(UserkindError, match=rf"model\.json is damaged.*{message}"):
        userkind.load(folder)


def test_a_backbone_cannot_take_the_name_of_another(folder):
    name = digest(b"another model's graph")
    change(folder, {f"backbones/{name}.onnx": b"its own"}, extractors=backbone(name))
    with pytest.raises(UserkindError, match="of that checksum"):
        userkind.load(folder)


def test_export_passes_on_no_backbone_that_names_a_file(folder):
    graph = graph_with(COPY, initializer=[elsewhere("secret")])
    model = onnx.load(STORED / "model.onnx")
    model.graph.input.append(helper.make_tensor_value_info("net:values", 1, ["accounts", 4]))
    files = {f"backbones/{digest(graph)}.onnx": graph, "model.onnx": model.SerializeToString()}
    change(folder, files, extractors=backbone(digest(graph)))
    with pytest.raises(UserkindError, match=r"backbone of net .* another file"):
        userkind.export(folder, "out.onnx")


def declared(shape, kind="<i8"):
    header = {"descr": kind, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    return file.getvalue()


def archive():
    np.savez_compressed(file := io.BytesIO(), np.zeros(9))
    return file.getvalue()


STATES = {
    "vast.npy": declared((1 << 40, 2)),
    "empty.npy": declared((1 << 24, 0)),
    "objects.npy": declared((1,), "|O") + pickle.dumps([1]),
    "pickle.npy": pickle.dumps([1]),
    "archive.npy": archive(),
    "header.npy": declared((1,)).replace(b"}", b"("),
    "deep.json": b"[" * 100_000,
}


@pytest.mark.parametrize("name", STATES)
def test_a_state_file_is_plain_data_of_its_own_size(folder, name):
    extractors = {"net": IN_PYTHON | {"use": "bilstm"}}
    change(folder, {f"extractors/net/{name}": STATES[name]}, extractors=extractors)
    with pytest.raises(UserkindError, match=f"{name} is damaged"):
        userkind.load(folder)


def test_a_state_that_lacks_a_part_names_its_extractor(folder):
    extractors = {"net": IN_PYTHON | {"use": "bilstm"}}
    change(folder, {"extractors/net/other.json": b"[]"}, extractors=extractors)
    with pytest.raises(UserkindError, match="extractor bilstm"):
        userkind.load(folder)


def test_a_graph_that_fails_only_on_real_accounts(folder):
    size = helper.make_node("Reshape", ["follower_count", "one"], ["extra"])
    change(folder, {"model.onnx": graph_with(constant("one", [1]), size)})
    with pytest.raises(UserkindError, match="graph does not match"):
        userkind.load(folder).predict(ROWS * 2)


def test_a_graph_whose_answer_is_no_class(folder):
    model = onnx.load(STORED / "model.onnx")
    (last,) = (node for node in model.graph.node if "role:answer" in node.output)
    last.output[0] = "sound"
    model.graph.node.extend(
        [constant("n", 9), helper.make_node("Add", ["sound", "n"], ["role:answer"])]
    )
    change(folder, {"model.onnx": model.SerializeToString()})
    with pytest.raises(UserkindError, match="does not match its target"):
        userkind.load(folder).predict(ROWS)
