"""A user's list of edges: two accounts in each row, with or without a header."""

import csv
import re
from collections.abc import Sequence

import polars as pl

from userkind.errors import UserkindError, listing
from userkind.fields import plain
from userkind.files import PathLike
from userkind.readers import cells as tidy
from userkind.readers.grid import HEADER_WITHIN
from userkind.readers.source import Source, opened
from userkind.readers.typed_tables import read_parquet, sheets_of

_ENDS = "source target, from to, src dst, node1 node2, vertex1 vertex2, follower followed"
_HEADERS = [
    (first + suffix, second + suffix)
    for first, second in map(str.split, _ENDS.split(","))
    for suffix in ("", "id", "handle", "user", "userid")
]
_COMMENT = re.compile(r"[#%]|sep=")
_NUMBER = r"^[-+]?[\d.,]+(?:[eE][-+]?\d+)?$|^\{.*"  # a weight, or networkx's attributes
_FIX = "Give each edge a row, under the headers source and target."

Rows = list[Sequence[str]]


def read_edges(path: PathLike) -> list[tuple[str, str]]:
    """The two ends of each edge, as lower-case handles or ids."""
    with opened(path, strict=True) as source:
        rows = _rows(source)
    start, places = _header(rows[:HEADER_WITHIN])
    body = [(line, row) for line, row in enumerate(rows, 1) if line > start and any(row)]
    if start:
        body = [(line, row) for line, row in body if row != rows[start - 1]]
    elif odd := [row for _, row in body if row[2:] and row[2] and not re.match(_NUMBER, row[2])]:
        raise UserkindError(f"{path}: which two of {listing(odd[0], 5)} are an edge? {_FIX}")
    if not body:
        raise UserkindError(f"{path} holds no edge. {_FIX}")
    ends = pl.DataFrame(
        [[row[place] if place < len(row) else "" for _, row in body] for place in places]
    ).select(tidy.trimmed(pl.all()))
    names = {end: pl.coalesce(tidy.identifier(pl.col(end)), end) for end in ends.columns}
    ends = ends.select(tidy.handle(name).alias(end) for end, name in names.items())
    for faulty, fault in (
        (pl.all().is_null(), f"the edge lacks an end. {_FIX}"),
        (pl.all().str.contains(r"\s"), f"a handle or id has a space in it. {_FIX}"),
        (pl.all().str.contains(tidy.RUINED_ID), "a spreadsheet has dropped digits of the id."),
    ):
        if len(found := ends.select(pl.any_horizontal(faulty)).to_series().arg_true()):
            raise UserkindError(f"{source.summary.at(body[found[0]][0])}: {fault}")
    return ends.select(pl.all().str.to_lowercase()).rows()


def _rows(source: Source) -> Rows:
    kind = source.kind()
    if kind == "parquet":
        cells = read_parquet(source).cells
        return [cells.columns, *cells.fill_null("").rows()]
    if kind == "workbook":
        sheets = sheets_of(source).values()
        return list(max(sheets, key=lambda rows: _header(rows[:HEADER_WITHIN])[0] > 0))
    if kind == "json":
        raise UserkindError(f"{source.summary.path} is JSON, and edges come as a table. {_FIX}")
    lines = ["" if _COMMENT.match(line) else line.strip(" \r\n") for line in source.table_lines()]
    top = [line for line in lines[: 4 * HEADER_WITHIN] if line]
    separator = max("\t;,| ", key=lambda mark: sum(mark in line for line in top))
    try:
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise UserkindError(f"{source.summary.path} is no table ({error}). {_FIX}") from None


def _header(rows: Sequence[Sequence[str]]) -> tuple[int, tuple[int, int]]:
    """How many rows come before the edges, and the places of the two ends in a row."""
    for line, row in enumerate(rows, 1):
        names = list(map(plain, row))
        for first, second in _HEADERS:
            if first in names and second in names:
                return line, (names.index(first), names.index(second))
    return 0, (0, 1)
