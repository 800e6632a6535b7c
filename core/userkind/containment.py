"""Keeps a graph from other files, from endless loops and from all the memory."""

from contextlib import suppress
from functools import cache
from typing import Any

MAX_WORKING_BYTES = 8 << 30

# The parts of onnx.proto that lead to operators and tensors, by field number. The onnx package,
# which has them all, takes too long to import.
_PARTS = {
    "Model": {7: "Graph", 25: "Function"},
    "Graph": {1: "Node", 5: "Tensor", 15: "Sparse"},
    "Function": {7: "Node", 11: "Attribute"},
    "Node": {4: "operator", 5: "Attribute"},
    "Attribute": {5: "Tensor", 6: "Graph", 10: "Tensor", 11: "Graph", 22: "Sparse", 23: "Sparse"},
    "Tensor": {13: "External"},
    "Sparse": {},
    "External": {},
}
_REFUSED: dict[str | bytes, str] = {
    "External": "keeps weights in another file",
    "Sparse": "has a sparse tensor, which could unpack to any size",
    **dict.fromkeys((b"Loop", b"Scan", b"SequenceMap"), "has a loop, which might never end"),
}


def check_graph(graph: bytes) -> None:
    _check_parts(_outline().FromString(graph))


@cache
def limit_memory() -> None:
    """A graph can ask for a tensor of any size. Sessions share one pool, which has an end."""
    import onnxruntime as ort

    cpu = ort.OrtMemoryInfo(
        "Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT
    )
    with suppress(RuntimeError):  # the program around userkind has set up a pool of its own
        ort.create_and_register_allocator(cpu, ort.OrtArenaCfg({"max_mem": MAX_WORKING_BYTES}))


@cache
def _outline() -> Any:
    """The class of a message that has only `_PARTS`."""
    from google.protobuf import descriptor_pb2, message_factory

    file = descriptor_pb2.FileDescriptorProto(name="outline")
    for name, fields in _PARTS.items():
        message = file.message_type.add(name=name)
        for number, part in fields.items():
            kind = {"type_name": part} if part in _PARTS else {"type": "TYPE_BYTES"}
            message.field.add(name=f"f{number}", number=number, label="LABEL_REPEATED", **kind)
    return message_factory.GetMessages([file])["Model"]


def _check_parts(message: Any) -> None:
    for field, parts in message.ListFields():
        for part in parts:
            if fault := _REFUSED.get(field.message_type.name if field.message_type else part):
                raise ValueError(f"its graph {fault}.")
            if field.message_type:
                _check_parts(part)
