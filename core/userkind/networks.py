"""A backbone as ONNX graphs of its own, which extractors and models share by checksum."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from threading import Lock
from typing import Any, Literal, TypeVar
from weakref import WeakValueDictionary

import numpy as np
from msgspec import Struct

from userkind.devices import Device, open_session
from userkind.threads import on_threads

K = TypeVar("K")
Precision = Literal["full", "int8", "fp16"]

_BATCH = {"cpu": 12, "cuda": 64}  # a CPU gains by keeping a batch in its cache


class Conversion(Struct, frozen=True):
    """One graph. `error` is how far it strayed from full precision when it was made."""

    checksum: str
    precision: Precision
    error: float = 0.0
    calibrated: bool = False

    @property
    def file(self) -> str:
        return f"backbones/{self.checksum}.onnx"


class _Session:
    """Opens on first use in each process, since its threads do not outlive a fork."""

    def __init__(self, content: bytes, device: Device) -> None:
        self.content, self._device = content, device
        self._opened: dict[int, Any] = {}
        self._opening = Lock()

    def run(self, batch: np.ndarray) -> np.ndarray:
        with self._opening:
            if (process := os.getpid()) not in self._opened:
                self._opened[process] = open_session(self.content, self._device, large=True)
        outputs: np.ndarray = self._opened[process].run(None, {"input": batch})[0]
        return outputs


_SESSIONS: WeakValueDictionary[tuple[str, Device], _Session] = WeakValueDictionary()


class Network:
    """A graph with one input and one output. All that have one checksum share their memory."""

    def __init__(self, conversion: Conversion, content: bytes, device: Device) -> None:
        self.conversion, self.device = conversion, device
        self._session = _SESSIONS.setdefault(
            (conversion.checksum, device), _Session(content, device)
        )
        self.content = self._session.content

    def each(self, items: Iterable[tuple[K, np.ndarray]]) -> Iterator[tuple[K, np.ndarray]]:
        """The output for each named input, in any order."""
        # With two batches under way, one fills the cores that the other's small steps leave idle.
        groups = batches(items, _BATCH[self.device])
        for names, outputs in on_threads(lambda group: (group[0], self(group[1])), groups, 2):
            yield from zip(names, outputs, strict=True)

    def __call__(self, batch: np.ndarray) -> np.ndarray:
        outputs = self._session.run(batch)
        if not np.isfinite(outputs).all():
            raise FloatingPointError("its network gave NaN or infinity")
        return outputs


def batches(
    items: Iterable[tuple[K, np.ndarray]], size: int
) -> Iterator[tuple[list[K], np.ndarray]]:
    """Named arrays stacked by shape. Nothing is padded, so no input affects another's result."""
    waiting: dict[tuple[int, ...], dict[K, np.ndarray]] = {}
    for name, array in items:
        group = waiting.setdefault(array.shape, {})
        group[name] = array
        if len(group) == size:
            yield list(group), np.stack(list(waiting.pop(array.shape).values()))
    for group in waiting.values():
        yield list(group), np.stack(list(group.values()))


class Origin(Struct, frozen=True):
    """The weights that a backbone started from."""

    sha256: str
    licence: str | None = None


@dataclass(frozen=True)
class Compiled:
    """A backbone that is ready to run: its `frozen` part, and then any part that was `tuned`.

    `preparation` is a digest of all that turns a source into the first graph's input.
    """

    origin: Origin
    preparation: str
    frozen: Network | None = None
    tuned: Network | None = None
    width: int = 0

    @property
    def networks(self) -> list[Network]:
        return [network for network in (self.frozen, self.tuned) if network]
