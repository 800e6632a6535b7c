"""Runs a backbone: once for each distinct input that is present and not in the cache."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

import numpy as np

from userkind import cache
from userkind.plugin import Backbone, Unusable
from userkind.progress import progress
from userkind.threads import cores, on_threads

Gaps = dict[tuple[str, str], list[str]]

_gaps: ContextVar[Gaps | None] = ContextVar("gaps", default=None)
log = logging.getLogger("userkind")


@contextmanager
def gaps_reported(quietly: bool = False) -> Iterator[None]:
    """Gather the inputs that prove unusable, and say at the end how many there were and why."""
    if _gaps.get() is not None:
        yield
        return
    gaps: Gaps = {}
    token = _gaps.set(gaps)
    try:
        yield
    finally:
        _gaps.reset(token)
    for (field, reason), values in () if quietly else gaps.items():
        log.warning(
            "%s counts as missing for %s of the accounts: each %s. The first is %s.",
            *(field, f"{len(values):,}", reason, values[0]),
        )


def _note(backbone: Backbone, row: Any, problem: Unusable) -> None:
    if (gaps := _gaps.get()) is not None:
        field = backbone.options.field
        values = gaps.setdefault((field, str(problem)), [])
        value = "" if values else getattr(row, field)
        values.append("given as bytes" if isinstance(value, bytes) else repr(str(value)[:200]))


def keys_of(backbone: Backbone, rows: Iterable[Any], salt: str = "") -> list[bytes | None]:
    """A digest of each row's source, if it has one."""
    keys: list[bytes | None] = []
    for row in rows:
        try:
            keys.append(hashlib.sha256(salt.encode() + backbone.source(row)).digest())
        except Unusable as problem:
            _note(backbone, row, problem)
            keys.append(None)
    return keys


def prepared(backbone: Backbone, row: Any) -> np.ndarray | Unusable:
    try:
        return backbone.prepare(backbone.source(row))
    except Unusable as problem:
        return problem


def encode(backbone: Backbone, rows: Sequence[Any]) -> list[np.ndarray | None]:
    """What the backbone's graphs make of each row, or None if it is unusable."""
    assert backbone.compiled
    networks = backbone.compiled.networks
    salt = f"{backbone.compiled.preparation} {networks[0].conversion.checksum}" if networks else ""
    keys = keys_of(backbone, rows, salt)
    distinct = {key: row for key, row in zip(keys, rows, strict=True) if key}
    found = {key: _unpacked(value) for key, value in cache.features().get(distinct).items()}
    problems: dict[bytes, Unusable] = {}
    if new := {key: row for key, row in distinct.items() if key not in found}:
        made = _prepared_in_parallel(backbone, new, problems)
        made = networks[0].each(made) if networks else made
        found |= dict(progress(made, f"Encoding {backbone.options.field}", len(new)))
        if networks:
            cache.features().put({key: _packed(found[key]) for key in new if key in found})
    for network in networks[1:]:
        found = dict(network.each(found.items()))
    for key, row in zip(keys, rows, strict=True):
        if key in problems:
            _note(backbone, row, problems[key])
    return [found.get(key) if key else None for key in keys]


def _prepared_in_parallel(
    backbone: Backbone, rows: Mapping[bytes, Any], problems: dict[bytes, Unusable]
) -> Iterator[tuple[bytes, np.ndarray]]:
    results = on_threads(partial(prepared, backbone), rows.values(), cores())
    for key, result in zip(rows, results, strict=True):
        if isinstance(result, Unusable):
            problems[key] = result
        else:
            yield key, result


def _packed(values: np.ndarray) -> bytes:
    # The shape and then the numbers: np.load takes ten times as long as the look-up itself.
    return np.concatenate([[values.ndim], values.shape, values.ravel()]).astype("<f4").tobytes()


def _unpacked(content: bytes) -> np.ndarray:
    numbers = np.frombuffer(content, "<f4")
    start = 1 + int(numbers[0])
    return numbers[start:].reshape(numbers[1:start].astype(int))
