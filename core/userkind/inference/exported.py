"""Opens a file that `userkind export` wrote: a graph, and after it the model's metadata."""

from pathlib import Path

import msgspec

from userkind.assets import checksum, read_at_most
from userkind.errors import UserkindError, listing
from userkind.inference.folder import CARD, GRAPH, Files, manifest_of
from userkind.inference.manifest import Manifest

MAX_BYTES = 2 << 30


class Origin(msgspec.Struct):
    """What restores the model. `graph_bytes` is where the metadata starts."""

    manifest: msgspec.Raw
    card: str
    graph_bytes: int


class _Description(msgspec.Struct):
    origin: Origin


def read_exported(path: Path) -> tuple[Manifest, Files]:
    content = read_at_most(path, MAX_BYTES, "an ONNX file")
    try:
        origin = msgspec.json.decode(content[content.rfind(b"\n") :], type=_Description).origin
    except (ValueError, RecursionError, msgspec.MsgspecError):
        raise UserkindError(
            f"{path} is neither a model folder nor a whole file from `userkind export`."
        ) from None
    manifest = manifest_of(bytes(origin.manifest), path)
    if in_python := [name for name, saved in manifest.extractors.items() if not saved.portable]:
        raise UserkindError(
            f"{path} is not portable: it lacks the work of {listing(in_python)}. "
            "Open the folder that it was exported from."
        )
    graph = content[: origin.graph_bytes]
    if checksum(graph) != manifest.checksums.get(GRAPH):
        raise UserkindError(f"{path} is damaged or changed: its checksum differs. Export it again.")
    return manifest, {GRAPH: graph, CARD: origin.card.encode()}
