"""A model on disk: a folder of data with checksums, and no pickle."""

from __future__ import annotations

import io
import json
import os
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

import msgspec
import numpy as np

from userkind.assets import checksum
from userkind.errors import UserkindError, listing
from userkind.files import PathLike, written_whole
from userkind.inference.manifest import FORMAT, Manifest
from userkind.plugin import Extractor, State

MANIFEST, GRAPH, CARD = "model.json", "model.onnx", "CARD.md"
Files = dict[str, bytes]


def read_folder(path: PathLike) -> tuple[Manifest, Files]:
    """A model's manifest and its other files, each checked against its checksum."""
    folder = Path(path)
    manifest = _read_manifest(folder)
    files: Files = {}
    for name, expected in manifest.checksums.items():
        if name == CARD:  # it is there to be added to
            continue
        file = folder / name
        if ".." in file.parts[len(folder.parts) :] or Path(name).anchor or not _holds(folder, name):
            raise UserkindError(f"The model {folder} lacks its file {name}. Copy the folder again.")
        files[name] = file.read_bytes()
        if checksum(files[name]) != expected:
            raise UserkindError(f"{file} is damaged: its checksum differs. Copy the folder again.")
    if GRAPH not in files:
        raise UserkindError(f"{folder / MANIFEST} is damaged: it lists no {GRAPH}.")
    if _holds(folder, CARD):
        files[CARD] = (folder / CARD).read_bytes()
    return manifest, files


def _holds(folder: Path, name: str) -> bool:
    """Whether it has this file. A link that leads outside could be to any file of the user's."""
    # os.path, since pathlib raises an error for a name that is too long.
    if not os.path.isfile(file := folder / name):  # noqa: PTH113
        return False
    if not file.resolve().is_relative_to(folder.resolve()):
        raise UserkindError(f"{file} is a link out of the model's folder. Put a copy in its place.")
    return True


def check_destination(path: PathLike) -> None:
    """Refuse a place where saving a model would destroy anything but an earlier model."""
    folder = Path(path)
    if not folder.exists():
        return
    if not folder.is_dir():
        raise UserkindError(f"{folder} is a file, and a model is a folder. Choose another name.")
    held = {file.relative_to(folder).as_posix() for file in folder.rglob("*") if not file.is_dir()}
    checksums = _read_manifest(folder).checksums if MANIFEST in held else {}
    if others := sorted(held - {MANIFEST, *checksums}):
        raise UserkindError(
            f"{folder} holds files that are no part of a model ({listing(others, 5)}). "
            "Choose a new or empty folder."
        )
    if CARD in held and checksum((folder / CARD).read_bytes()) != checksums[CARD]:
        raise UserkindError(
            f"{folder / CARD} has been edited, and saving here would replace it. "
            "Move it out of the folder, or choose another."
        )


def write_folder(path: PathLike, manifest: Manifest, files: Files) -> None:
    check_destination(path)
    checksums = {name: checksum(content) for name, content in files.items()}
    if CARD in manifest.checksums:  # the card as it was first written, so that edits still show
        checksums[CARD] = manifest.checksums[CARD]
    described = msgspec.json.encode(msgspec.structs.replace(manifest, checksums=checksums))
    with written_whole(path) as draft:
        for name, content in {**files, MANIFEST: msgspec.json.format(described) + b"\n"}.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)


def pack_state(instance: str, state: State) -> Files:
    """An extractor's state as the files of its subfolder."""
    files: Files = {}
    for key, value in state.items():
        if not key.isidentifier():
            raise ValueError(f"the key {key!r} of its state is not a plain name")
        if isinstance(value, np.ndarray):
            np.save(buffer := io.BytesIO(), value, allow_pickle=False)
            files[f"{key}.npy"] = buffer.getvalue()
        elif isinstance(value, bytes):
            files[f"{key}.bin"] = value
        else:
            files[f"{key}.json"] = json.dumps(value).encode()
    return {f"extractors/{instance}/{name}": content for name, content in files.items()}


def unpack_state(instance: str, files: Mapping[str, bytes]) -> State:
    readers = {".npy": lambda content: np.load(io.BytesIO(content)), ".json": json.loads}
    return {
        path.stem: readers.get(path.suffix, bytes)(content)  # type: ignore[operator]
        for name, content in files.items()
        if (path := PurePosixPath(name)).parent == PurePosixPath("extractors", instance)
    }


def fingerprint(extractor: Extractor) -> str:
    """A digest of which extractor this is, and of its state."""
    state = sorted((k, checksum(v)) for k, v in pack_state("", extractor.state).items())
    return checksum(repr((extractor.name, extractor.revision, state)).encode())


def _read_manifest(folder: Path) -> Manifest:
    file = folder / MANIFEST
    if not _holds(folder, MANIFEST):
        raise UserkindError(
            f"{folder} is not a model folder: it has no {MANIFEST}. `userkind train` writes one."
        )
    return manifest_of(file.read_bytes(), file)


def manifest_of(content: bytes, file: Path) -> Manifest:
    try:
        described = msgspec.json.decode(content, type=dict)
        if described.get("format") == FORMAT:
            return msgspec.convert(described, Manifest)
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise UserkindError(f"{file} is damaged: {error}") from None
    raise UserkindError(
        f"{file} has format {described.get('format')}, and this userkind reads format {FORMAT}. "
        "Upgrade userkind."
    )
