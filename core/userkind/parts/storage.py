"""Frames in Arrow files. Each is there whole or not at all, whoever is killed while writing it."""

import secrets
from collections.abc import Iterable
from pathlib import Path

import polars as pl


def put(path: Path, content: bytes | pl.DataFrame) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}")
    if isinstance(content, bytes):
        draft.write_bytes(content)
    else:  # to compress would take longer than to read the input did
        slim(content).write_ipc(draft, compression="uncompressed")
    draft.replace(path)


def slim(frame: pl.DataFrame) -> pl.DataFrame:
    """Most inputs lack most fields, and an empty text still takes 16 bytes."""
    return pl.DataFrame(
        [
            pl.Series(c.name, dtype=pl.Null).clear(len(c))
            if c.dtype == pl.String and c.null_count() == len(c)
            else c
            for c in frame
        ]
    )


def stack(paths: Iterable[Path]) -> pl.DataFrame:
    """The frames in these files, one below the other, still `slim`."""
    frames = [pl.read_ipc(path.read_bytes()) for path in paths]
    return pl.concat(frames, how="diagonal_relaxed", rechunk=True)


def load(*paths: Path) -> pl.DataFrame:
    return stack(paths).cast({pl.Null: pl.String})
