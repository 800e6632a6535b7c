"""The slow steps of a run, kept in the cache until it ends, so that it can be resumed."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any

import msgspec
import numpy as np
from pydantic import BaseModel

from userkind import cache, discovery
from userkind.inference.folder import Files
from userkind.plugin import Extractor

log = logging.getLogger("userkind")


class Journal:
    """Each entry goes by a digest of all that decides it, so it serves the same work only."""

    def __init__(self) -> None:
        self._names: set[str] = set()

    def __enter__(self) -> Journal:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        # After a fault, a plugin may be mended, and its old results must not come back.
        if kind is None or (issubclass(kind, Exception) and kind is not MemoryError):
            for name in self._names:
                cache.remove(name)

    def entry(self, *causes: Any) -> str:
        """The name for the result of these values, arrays and pydantic models."""
        packed = msgspec.msgpack.encode([version("userkind"), causes], enc_hook=_plain)
        self._names.add(name := f"runs/{hashlib.sha256(packed).hexdigest()}.bin")
        return name

    def read(self, name: str) -> bytes | None:
        content = cache.read(name) or b""
        return content[32:] if content[:32] == hashlib.sha256(content[32:]).digest() else None

    def write(self, name: str, content: bytes) -> None:
        cache.write(name, hashlib.sha256(content).digest() + content)

    def state(
        self, instance: str, extractor: Extractor, rows: Sequence[Any], fit: Callable[[], Files]
    ) -> Files:
        """The packed state that an extractor learns from these rows."""
        name = self.entry(instance, identity(extractor), rows)
        if saved := self.read(name):
            log.info("Resuming with what %s had learned.", instance)
            return msgspec.msgpack.decode(saved, type=Files)
        self.write(name, msgspec.msgpack.encode(files := fit()))
        return files


def identity(extractor: Extractor) -> list[Any]:
    """All that decides an extractor's work, but for its input."""
    context, offer = extractor.context, discovery.catalogue().offers["extractor", extractor.name]
    files = {name: path.stat() for name, path in context.paths.items()}
    stamps = {
        name: (str(context.paths[name]), s.st_size, s.st_mtime_ns) for name, s in files.items()
    }
    made = extractor.name, extractor.revision, offer.version
    return [made, extractor.options, context.seed, dict(context.assets), stamps]


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.shape, value.tobytes()
    return value.model_dump() if isinstance(value, BaseModel) else repr(value)
