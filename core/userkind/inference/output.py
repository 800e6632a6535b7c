"""Writing a frame of predictions as CSV, TSV, JSON Lines or Parquet."""

import codecs
import re
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO

import polars as pl
from polars.io.plugins import register_io_source

from userkind.errors import UserkindError, listing
from userkind.fields import FORMULA_START
from userkind.files import PathLike, written_whole

SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet")
_ROWS_AT_ONCE = 50_000


def check_format(path: PathLike) -> str:
    """The suffix of an output that can be written. Ask before doing the work."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise UserkindError(f"Cannot tell what to write in {path}. End it in {listing(SUFFIXES)}.")
    return suffix


def write(frame: pl.DataFrame, path: PathLike | None = None, for_excel: bool = False) -> None:
    """Write to `path`, whole or not at all, in the format of its suffix; or as CSV to stdout.

    Excel reads a file as UTF-8 only if it starts with a byte-order mark.
    """
    write_parts(iter([frame]), path, for_excel)


def write_parts(
    frames: Iterator[pl.DataFrame], path: PathLike | None, for_excel: bool = False
) -> None:
    """The same for a table that comes in one or more parts."""
    first = next(frames)
    frames = chain([first], frames)
    if path is None:
        _write_text(frames, ".csv", sys.stdout.buffer)
        return
    suffix = check_format(path)
    with written_whole(path) as draft, draft.open("wb") as file:
        if suffix == ".parquet":
            _write_parquet(frames, first.schema, file)
        else:
            file.write(codecs.BOM_UTF8 * for_excel)
            _write_text(frames, suffix, file)


def _write_parquet(frames: Iterator[pl.DataFrame], schema: pl.Schema, file: IO[bytes]) -> None:
    try:
        register_io_source(lambda *_: frames, schema=schema).sink_parquet(file)
    except pl.exceptions.ComputeError as error:  # which is what polars calls a full disk
        raise OSError(str(error).rpartition("IO error: ")[2]) from error


def _write_text(frames: Iterator[pl.DataFrame], suffix: str, file: IO[bytes]) -> None:
    # Python does the writing, so that a closed pipe or a full disk is an ordinary OSError.
    slices = (
        frame.slice(start, _ROWS_AT_ONCE)
        for frame in frames
        for start in range(0, len(frame) or 1, _ROWS_AT_ONCE)
    )
    for number, rows in enumerate(slices):
        if suffix == ".jsonl":
            text = rows.write_ndjson()
        else:
            separator = "\t" if suffix == ".tsv" else ","
            text = _guarded(rows).write_csv(separator=separator, include_header=not number)
        file.write(text.encode())
    file.flush()


def _guarded(frame: pl.DataFrame) -> pl.DataFrame:
    """With a ' before each text that a spreadsheet would run. Reading takes it off again."""
    texts = pl.col(pl.String)
    is_number = texts.str.contains(r"^[+-]\d+(\.\d+)?$")
    guarded = texts.str.replace(f"^({FORMULA_START})", "'$1")
    cells = frame.with_columns(pl.when(is_number).then(texts).otherwise(guarded))
    return cells.rename(lambda name: f"'{name}" if re.match(FORMULA_START, name) else name)
