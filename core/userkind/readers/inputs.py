"""What the user names as input: files, folders, patterns, pipes, frames and lists."""

import hashlib
import io
import json
import os
import stat
import sys
import tempfile
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from pydantic import BaseModel

from userkind.errors import UserkindError
from userkind.fields import DATA_URL, field_name
from userkind.files import PathLike, expanded


@dataclass(frozen=True)
class Memory:
    """A frame or a list of records, written out so that it is read just as a file is."""

    name: str
    content: bytes

    @classmethod
    def of(cls, data: Any) -> "Memory":
        if hasattr(data, "write_parquet"):
            data.write_parquet(buffer := io.BytesIO())
            return cls("the frame", buffer.getvalue())
        if hasattr(data, "to_csv"):
            pictures = (name for name in data.columns if field_name(str(name)) == "image")
            data = data.assign(
                **{name: data[name].map(_plain, na_action="ignore") for name in pictures}
            )
            return cls("the frame", data.to_csv(index=False).encode())
        return cls(
            "the list", "\n".join(json.dumps(item, default=_plain) for item in data).encode()
        )

    @property
    def size(self) -> int:
        return len(self.content)

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @property
    def stamp(self) -> str:
        return self.sha256

    def open(self) -> IO[bytes]:
        return io.BytesIO(self.content)


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return DATA_URL + b64encode(value).decode()
    return dict(value) if isinstance(value, BaseModel | Mapping) else str(value)


@dataclass(frozen=True)
class File:
    """One that any process can open. Its `stamp` changes when its content may have."""

    name: str
    path: Path
    size: int
    stamp: str
    home: Path  # where the relative paths in it start
    sha256: str | None = None  # of a pipe; a file is hashed only if that is asked for

    def open(self) -> IO[bytes]:
        with _failure_named(self.name):
            return self.path.open("rb")


Input = File | Memory


def listed(given: Iterable[Any], but: Iterable[object] = ()) -> list[PathLike | Memory]:
    """Each input once, with the files of a folder or pattern in its place, `but` for some."""
    spared = {os.path.realpath(path) for path in but if isinstance(path, str | os.PathLike)}
    sources: dict[object, PathLike | Memory] = {}
    for data in given:
        if isinstance(data, Memory) or hasattr(data, "to_csv") or hasattr(data, "write_parquet"):
            sources[id(data)] = data if isinstance(data, Memory) else Memory.of(data)
            continue
        several = isinstance(data, Iterable) and not isinstance(data, str | Mapping | BaseModel)
        items = list(data) if several else [data]
        if all(isinstance(item, str | os.PathLike) for item in items):
            # A file that is named twice would count its posts twice, if they have no ids.
            found = {os.path.realpath(path): path for item in items for path in expanded(item)}
            sources |= {k: path for k, path in found.items() if k not in spared or path in items}
        elif all(isinstance(item, Mapping | BaseModel) for item in items):
            sources[id(data)] = Memory.of(items)
        else:
            raise UserkindError(f"Expected paths, a frame or dicts, not {type(data).__name__}.")
    if not sources:
        raise UserkindError('Name one or more files to read, or "-" for standard input.')
    return list(sources.values())


@contextmanager
def at_hand(given: PathLike | Input, spool: Path | None = None) -> Iterator[Input]:
    """`-` is standard input. What comes through a pipe is kept for now, in the folder `spool`."""
    if isinstance(given, File | Memory):
        yield given
        return
    name = os.fspath(given)
    home = Path(name).parent
    with ExitStack() as stack:
        with _failure_named(name):
            found = None if name == "-" else Path(name).stat()
            if found and stat.S_ISREG(found.st_mode):
                path = Path(name).resolve()
                stamp = f"{name} {path} {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"
                file = File(name, path, found.st_size, stamp, home)
            else:
                pipe = stack.enter_context(Path(name).open("rb")) if found else sys.stdin.buffer
                folder = stack.enter_context(tempfile.TemporaryDirectory(dir=spool))
                file = _spooled(name if found else "stdin", pipe, Path(folder) / "piped", home)
        yield file


def _spooled(name: str, pipe: IO[bytes], path: Path, home: Path) -> File:
    digest = hashlib.sha256()
    with path.open("wb") as copy:
        while chunk := pipe.read(1 << 20):
            digest.update(chunk)
            copy.write(chunk)
    return File(name, path, path.stat().st_size, digest.hexdigest(), home, digest.hexdigest())


@contextmanager
def _failure_named(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        fix = " Check the path." * isinstance(error, FileNotFoundError)
        raise UserkindError(f"Cannot read {name}: {error.strerror}.{fix}") from None
