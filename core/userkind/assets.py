"""Files that a user supplies to extractors. A model knows each by its checksum, and holds none."""

import hashlib
from collections.abc import Collection, Mapping
from pathlib import Path

from userkind.errors import UserkindError, listing
from userkind.files import PathLike

MAX_BYTES = 1 << 30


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
        try:
            with Path(path).open("rb") as file:
                if name in wanted and Path(path).stat().st_size > MAX_BYTES:
                    raise UserkindError(f"The asset {name}, {path}, is over 1 GiB.")
                if name in wanted:
                    contents[name] = file.read()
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
