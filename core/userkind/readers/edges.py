"""A user's list of edges: two accounts in each row, with or without a header."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import polars as pl

from userkind.errors import UserkindError, listing
from userkind.fields import plain
from userkind.files import PathLike
from userkind.readers import cells as tidy
from userkind.readers.grid import HEADER_WITHIN
from userkind.readers.source import Source, lines_of, opened
from userkind.readers.summary import counted
from userkind.readers.typed_tables import read_parquet, sheets_of

MAX_EDGES, MAX_BYTES = 10_000_000, 1 << 29

_ENDS = (
    *(("source", "target"), ("from", "to"), ("src", "dst"), ("node1", "node2")),
    *(("vertex1", "vertex2"), ("follower", "followed"), ("user", "mentioned"), ("user1", "user2")),
)
_SUFFIXES = ("", "id", "handle", "user", "userid", "username", "screenname")
_HEADERS = [(first + end, second + end) for first, second in _ENDS for end in _SUFFIXES]
_COMMENT = re.compile(r"[#%]|sep=")
_NUMBER = r"[-+]?[\d.,]+(?:[eE][-+]?\d+)?"
_FIX = "Give each edge a row, under the headers source and target."

Rows = list[Sequence[str]]


def read_edges(path: PathLike) -> list[tuple[str, str]]:
    """The two ends of each edge, as lower-case handles or ids. A cell may list several."""
    with opened(path, strict=False) as source:
        rows, summary = _rows(source), source.summary
    lines, cells = _ends(rows, summary.path)
    ends = pl.DataFrame(cells, ["first", "second"], orient="row").select(tidy.trimmed(pl.all()))
    both = pl.col("first", "second")
    listed = both.str.extract_all(r"""[^\s,;|\[\]'"][^,;|\[\]'"]*""")
    ends = ends.with_columns(listed, line=pl.Series(lines))
    sizes = ends.select(both.list.len().cast(pl.Int64).fill_null(0).clip(1))
    _check_size(summary.path, int((sizes["first"] * sizes["second"]).sum()))
    for end in "first", "second":
        ends = ends.explode(end, empty_as_null=True)
        names = ends.select(tidy.value(pl.col(end).str.strip_chars())).to_series()
        ids, ruined = tidy.identifiers(names)
        for wrong, fault in (
            (names.str.contains(r"\s"), f"a handle or id has a space in it. {_FIX}"),
            (ruined, "a spreadsheet has dropped digits of the id. Import ids as text."),
        ):
            if len(found := ends["line"].filter(wrong)):
                raise UserkindError(f"{summary.at(found[0])}: {fault}")
        ends = ends.with_columns(tidy.handle(pl.lit(ids)).alias(end))
    if gaps := ends.filter(pl.any_horizontal(both.is_null()))["line"].to_list():
        where = f"{summary.unit} {listing(gaps, 5)}"
        summary.warn(f"left out {counted(len(gaps), 'row')} with one end only ({where}).")
    return ends.drop_nulls().select(both.str.to_lowercase()).rows()


def _ends(rows: Rows, path: str) -> tuple[list[int], list[list[str]]]:
    """Each edge's line, and its two cells."""
    start, places = _header(rows[:HEADER_WITHIN])
    header = rows[start - 1] if start else None
    body = {n: row for n, row in enumerate(rows, 1) if n > start and any(row) and row != header}
    if not body:
        raise UserkindError(f"{path} holds no edge. {_FIX}")
    widths = {max(n for n, cell in enumerate(row, 1) if cell) for row in body.values()}
    if header and widths == {len(header) + 1}:  # R names each row, and gives that no header
        places = places[0] + 1, places[1] + 1
    elif not header:
        top = next(iter(body.values()))
        thirds = [row[2] for row in body.values() if row[2:] and row[2]]
        attributes = all(cell.startswith("{") for cell in thirds)  # as networkx writes them
        weights = widths == {3} and all(re.fullmatch(_NUMBER, cell) for cell in thirds)
        if not (attributes or weights) or {*map(plain, top)} & {"source", "target", "weight"}:
            raise UserkindError(f"{path}: which two of {listing(top, 5)} are an edge? {_FIX}")
    return list(body), [[row[n] if n < len(row) else "" for n in places] for row in body.values()]


def _check_size(path: str, edges: int = 0, size: int = 0) -> None:
    if edges > MAX_EDGES or size > MAX_BYTES:
        raise UserkindError(
            f"{path} has over {MAX_EDGES:,} edges or lines, or over {MAX_BYTES >> 20} MiB. "
            "Keep the edges that are near your accounts."
        )


def _rows(source: Source) -> Rows:
    _check_size(path := source.summary.path, size=source.summary.size)
    kind = source.kind()
    if kind == "parquet":
        _check_size(path, len(cells := read_parquet(source).cells))
        return [cells.columns, *cells.fill_null("").rows()]
    if kind == "workbook":
        sheets = sheets_of(source).values()
        return list(max(sheets, key=lambda rows: _header(rows[:HEADER_WITHIN])[0] > 0))
    if kind == "json":
        raise UserkindError(f"{path} is JSON, and edges come as a table. {_FIX}")
    text = source.table_text()
    _check_size(path, max(text.count(b"\n"), text.count(b"\r")), len(text))
    lines = list(_uncommented(lines_of(text)))
    top = list(islice(filter(str.strip, lines), 4 * HEADER_WITHIN))
    separator = max("\t;,| ", key=lambda mark: sum(mark in line for line in top))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows: Rows = []
    try:
        for row in reader:
            if more := reader.line_num - len(rows) - 1:  # a stray quote may have swallowed them
                next(csv.reader(lines[len(rows) : reader.line_num], reader.dialect, strict=True))
            rows += [row, *[()] * more]  # so that a row's number stays that of its line
    except csv.Error as error:
        raise UserkindError(
            f'{source.summary.at(len(rows) + 1)}: a quotation mark (") is not closed at the end of '
            f"its cell, or the cell is too long ({error})."
        ) from None
    return rows


def _uncommented(lines: Iterable[str]) -> Iterator[str]:
    """Inside a quoted cell, such as a post's text, a line that starts with # is no comment."""
    is_quoted = False
    for line in lines:
        kept = line if is_quoted or not _COMMENT.match(line) else ""
        is_quoted ^= kept.count('"') % 2 == 1
        yield kept.strip(" \r\n") + "\n" * is_quoted


def _header(rows: Sequence[Sequence[str]]) -> tuple[int, tuple[int, int]]:
    """How many rows come before the edges, and the places of the two ends in a row."""
    for line, row in enumerate(rows, 1):
        names = list(map(plain, row))
        for first, second in _HEADERS:
            if first in names and second in names:
                return line, (names.index(first), names.index(second))
    return 0, (0, 1)
