"""Files that a user supplies to extractors. A model knows each by its checksum, and holds none."""

import hashlib
from collections.abc import Collection, Mapping
from pathlib import Path

from userkind.errors import UserkindError, listing
from userkind.files import PathLike

MAX_BYTES = 1 << 30


def read_assets(paths: Mapping[str, PathLike], wanted: Collection[str]) -> dict[str, bytes]:
    """The content of each file. One that is not `wanted` would be passed over in silence."""
    contents = {}
    for name, path in paths.items():
        if name not in wanted:
            raise UserkindError(f'Nothing uses an asset "{name}". Those in use: {listing(wanted)}.')
        try:
            if Path(path).stat().st_size > MAX_BYTES:
                raise UserkindError(f"The asset {name}, {path}, is over 1 GiB.")
            contents[name] = Path(path).read_bytes()
        except OSError as error:
            raise UserkindError(
                f"Cannot read the asset {name}, {path}: {error.strerror}."
            ) from None
    return contents


def check_assets(contents: Mapping[str, bytes], checksums: Mapping[str, str]) -> None:
    for name, expected in checksums.items():
        if name not in contents:
            raise UserkindError(
                f"The model needs the asset {name} of its training. Give it as --asset {name}=PATH."
            )
        if checksum(contents[name]) != expected:
            raise UserkindError(
                f"The asset {name} is not the file that the model was trained with, whose SHA-256 "
                f"is {expected}."
            )


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
