"""Excel and Parquet files, whose typed cells become the text that a CSV file would hold."""

import io
import json
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any

import polars as pl

from userkind.errors import UserkindError, listing
from userkind.fields import DATA_URL, field_name
from userkind.readers import blocks
from userkind.readers.grid import HEADER_WITHIN, Grid, check_width, find_header, grid_from
from userkind.readers.source import Source, check_expansion
from userkind.readers.summary import FileSummary

# From here up, a spreadsheet has dropped digits. Scientific notation marks such an id as ruined.
_EXACT_BELOW = 1e15
_ROW_BYTES = 16  # at the least, in memory


def sheets_of(source: Source) -> dict[str, list[list[str]]]:
    """The rows of each sheet of a workbook."""
    with _reading(source.summary, "Excel"):
        return {name: list(map(_texts, rows)) for name, rows in _sheets(source)} or {"": []}


def read_workbook(source: Source, named: Collection[str]) -> Grid:
    """The sheet with the likeliest header."""
    known, best = {}, ("", grid_from([], []))
    with _reading(source.summary, "Excel"):
        for name, rows in _sheets(source):
            top = list(islice(rows, HEADER_WITHIN))
            known[name], place = find_header(list(map(_texts, top)), named)
            if top and (not best[1].cells.width or known[name] > known[best[0]]):
                body = enumerate(chain(top[place + 1 :], rows), place + 2)
                filled = ((line, _texts(row)) for line, row in body if row.count("") < len(row))
                best = name, grid_from(_texts(top[place]), filled)
    if others := [name for name, count in known.items() if count and name != best[0]]:
        source.summary.remark(
            f'read the sheet "{best[0]}" only. '
            f"To read {listing(others)}, save each as its own file."
        )
    return best[1]


def _sheets(source: Source) -> Iterator[tuple[str, Iterator[list[Any]]]]:
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(io.BytesIO(source.whole()))
    for name in book.sheet_names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        check_width(sheet.width, source.summary)
        yield name, sheet.iter_rows() if sheet.start else iter([])


def _texts(row: list[Any]) -> list[str]:
    return [cell if type(cell) is str else _cell_text(cell) for cell in row]


def read_parquet(source: Source) -> Grid:
    """The whole table."""
    grids = [load(source.summary.blank()) for load in parquet_blocks(source)]
    return Grid(pl.concat(g.cells for g in grids), pl.concat(g.lines for g in grids))


def parquet_blocks(source: Source) -> Iterator[Callable[[FileSummary], Grid]]:
    """A way to load each block of rows."""
    table, rows = _scanned(source)
    most = blocks.rows_of(len(table.collect_schema()))
    step = max(1, min(most, rows * blocks.BYTES // (4 * source.summary.size)))
    for start in range(0, rows or 1, step):
        share = min(step, rows) / (rows or 1)
        yield partial(_parquet_grid, table.slice(start, step), start, start + step >= rows, share)


def parquet_rows(source: Source) -> int:
    return _scanned(source)[1]


def _scanned(source: Source) -> tuple[pl.LazyFrame, int]:
    with _reading(source.summary, "Parquet"):
        table = pl.scan_parquet(source.seekable())
        rows: int = table.select(pl.len()).collect().item()
        check_width(len(table.collect_schema()), source.summary)
    check_expansion(rows * _ROW_BYTES, source.summary)
    return table, rows


def _parquet_grid(
    table: pl.LazyFrame, start: int, is_last: bool, share: float, summary: FileSummary
) -> Grid:
    """Nested fields get dotted names, and lists become JSON."""
    summary.continues = not is_last
    with _reading(summary, "Parquet"):
        frame = table.collect()
        # Until it is worked on, a text that is repeated takes the room of one.
        unpacked = frame.select(pl.col(pl.String).str.len_bytes().cast(pl.Int64).sum())
        check_expansion(sum(column.item() for column in unpacked), summary, share)
        while nested := [name for name, dtype in frame.schema.items() if dtype == pl.Struct]:
            frame = frame.unnest(nested, separator=".")
        kept = (c for c in frame if c.dtype != pl.Binary or field_name(c.name) == "image")
        cells = pl.DataFrame(list(map(_column_text, kept)))
    return Grid(cells, pl.int_range(start + 1, start + len(cells) + 1, eager=True))


@contextmanager
def _reading(summary: FileSummary, name: str) -> Iterator[None]:
    summary.format, summary.unit = name, "row"
    try:
        yield
    except UserkindError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        raise UserkindError(
            f"{summary.path} is not a readable {name} file ({error}). "
            "Save it again, without a password, or export it as CSV."
        ) from error


def _cell_text(value: object) -> str:
    if isinstance(value, float | int) and not isinstance(value, bool):
        if abs(value) >= _EXACT_BELOW:
            return f"{value:.14e}"
        return str(int(value)) if float(value).is_integer() else str(value)
    return str(value)


def _column_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested():
        lists = [v if v is None else json.dumps(v, default=str) for v in column.to_list()]
        return pl.Series(column.name, lists, pl.String)
    if column.dtype.is_float():
        return column.fill_nan(None).map_elements(_cell_text, return_dtype=pl.String)
    if column.dtype == pl.Binary:
        return (DATA_URL + column.bin.encode("base64")).alias(column.name)
    if column.dtype == pl.Duration:
        return column.dt.to_string()
    return column.cast(pl.String)
