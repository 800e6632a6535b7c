"""Files that a user supplies to extractors. A model knows each by its checksum, and holds none."""

import hashlib
import os
from collections.abc import Collection, Mapping
from pathlib import Path

from userkind.errors import UserkindError, listing
from userkind.files import PathLike

MAX_BYTES = 1 << 30
_BLOCK = 1 << 20


def read_at_most(path: PathLike, most: int, what: str) -> bytes:
    """A whole file, unless it has more than `most` bytes."""
    blocks: list[bytes] = []
    with Path(path).open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        # A pipe or a device gives its size as 0, and might never end.
        try:
            while size <= most and (block := file.read(_BLOCK if blocks else size + 1)):
                size = size + len(block) if blocks else len(block)
                blocks.append(block)
        except MemoryError:
            raise UserkindError(f"There is not enough memory to read {path}.") from None
    if size > most:
        raise UserkindError(f"{path} is over {most >> 20:,} MiB, the most that {what} may have.")
    return b"".join(blocks)


def read_assets(
    paths: Mapping[str, PathLike], wanted: Collection[str], unread: Collection[str] = ()
) -> dict[str, bytes]:
    """The content of each file, but for the `unread` ones, which need only be there.

    A file that nothing wants would be passed over in silence.
    """
    contents = {}
    for name, path in paths.items():
        if name not in (used := sorted({*wanted, *unread})):
            raise UserkindError(
                f'Nothing uses an asset "{name}". Those in use: {listing(used)}.'
                " One that only training reads is not given again to predict."
            )
        if "\0" in os.fspath(path):
            raise UserkindError(f"The path of the asset {name} has a NUL in it.")
        try:
            if name in wanted:
                contents[name] = read_at_most(path, MAX_BYTES, "an asset")
            else:
                Path(path).open("rb").close()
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
