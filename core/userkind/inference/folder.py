"""A model on disk: a folder of data with checksums, and no pickle."""

from __future__ import annotations

import io
import json
import math
import os
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

import msgspec
import numpy as np
from numpy.lib import format as npy

from userkind.assets import checksum, read_at_most
from userkind.errors import UserkindError, listing
from userkind.files import PathLike, written_whole
from userkind.inference.manifest import FORMAT, Manifest
from userkind.plugin import Extractor, State

MANIFEST, GRAPH, CARD = "model.json", "model.onnx", "CARD.md"
MAX_BYTES, MAX_TEXT_BYTES = 8 << 30, 16 << 20
Files = dict[str, bytes]


def read_folder(path: PathLike) -> tuple[Manifest, Files]:
    """A model's manifest and its other files, each checked against its checksum."""
    folder = Path(path)
    manifest = _read_manifest(folder)
    names = [name for name in manifest.checksums if name != CARD]  # it is there to be added to
    for name in names:
        if ".." in Path(name).parts or Path(name).anchor or not _holds(folder, name):
            raise UserkindError(f"The model {folder} lacks its file {name}. Copy the folder again.")
    if sum((folder / name).stat().st_size for name in names) > MAX_BYTES:
        raise UserkindError(f"The model {folder} is over {MAX_BYTES >> 30} GiB.")
    _check_listing(manifest, folder / MANIFEST)
    files: Files = {}
    for name in names:
        files[name] = read_at_most(file := folder / name, MAX_BYTES, "a model")
        if checksum(files[name]) != manifest.checksums[name]:
            raise UserkindError(f"{file} is damaged: its checksum differs. Copy the folder again.")
    if _holds(folder, CARD):
        files[CARD] = _text_file(folder / CARD)
    return manifest, files


def _check_listing(manifest: Manifest, file: Path) -> None:
    if GRAPH not in manifest.checksums:
        raise UserkindError(f"{file} is damaged: it lists no {GRAPH}.")
    # Models share sessions and cached features by this name, so a false one would spoil others.
    for saved in manifest.extractors.values():
        for graph in saved.backbone.conversions if saved.backbone else ():
            if manifest.checksums.get(graph.file) != graph.checksum:
                raise UserkindError(
                    f"{file} is damaged: it lists no {graph.file} of that checksum."
                )


def _text_file(file: Path) -> bytes:
    return read_at_most(file, MAX_TEXT_BYTES, f"a model's {file.name}")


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
    if _holds(folder, CARD) and checksum(_text_file(folder / CARD)) != checksums[CARD]:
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
            with (draft / name).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())  # before the earlier model goes: a full disk may show late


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
    readers = {".npy": _array, ".json": json.loads}
    state = {}
    for name, content in files.items():
        if (path := PurePosixPath(name)).parent == PurePosixPath("extractors", instance):
            try:
                state[path.stem] = readers.get(path.suffix, bytes)(content)  # type: ignore[operator]
            except Exception as error:  # NumPy's header is Python, and fails in all of its ways
                raise UserkindError(f"The model's {name} is damaged ({error}).") from None
    return state


def _array(content: bytes) -> np.ndarray:
    """No pickle, no archive, and no shape that its bytes do not pay for, even with an axis of 0."""
    is_first = npy.read_magic(file := io.BytesIO(content)) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(file)
    if math.prod(abs(axis) or 1 for axis in (*shape, dtype.itemsize)) > len(content) + (1 << 20):
        raise ValueError(f"it is too short for the shape {shape}")
    return npy.read_array(io.BytesIO(content), allow_pickle=False)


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
    return manifest_of(_text_file(file), file)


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
