"""CSV and its kin. The separator is whichever gives a header that we know."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice

import polars as pl

from userkind.errors import UserkindError
from userkind.progress import progress
from userkind.readers.grid import HEADER_WITHIN, Grid, find_header, grid_of
from userkind.readers.source import Source, lines_of
from userkind.readers.summary import FileSummary

MAX_CELL = 1 << 24
_FORMATS = {",": "CSV", "\t": "TSV", ";": "CSV with semicolons", "|": "CSV with bars"}
_LARGE = 1 << 20
_BATCH = 2_000  # small enough to stay in the processor's cache


def read_delimited(source: Source, named: Collection[str]) -> Grid:
    """The table in a text file. `named` are the headers that the user gave fields to."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
    summary = source.summary
    lines = lines_of(text := source.table_text())
    top = list(islice(lines, HEADER_WITHIN))
    separator, place = _header_line(top, named)
    summary.format = _FORMATS[separator]
    rest = chain(top[place:], progress(lines, "Parsing", text.count(b"\n")))
    rows = _rows(rest, place + 1, separator, summary)
    _, header = next(rows, (0, []))
    if len(text) > _LARGE and (whole := _flawless(text, place, separator, header)):
        return whole
    grids = [grid_of(header, [], [])]
    while batch := list(islice(rows, _BATCH)):
        numbers, texts = zip(*batch, strict=True)
        grids.append(grid_of(header, texts, numbers))
    cells = pl.concat([grid.cells for grid in grids], rechunk=True)
    return Grid(cells, pl.concat([grid.lines for grid in grids], rechunk=True))


def _flawless(text: bytes, place: int, separator: str, header: list[str]) -> Grid | None:
    """polars is many times faster, but silently misreads a flawed row, so there must be none."""
    mark = re.escape(separator) if separator != "\t" else r"\t"
    cell = rf'(?:"[^"]*(?:""[^"]*)*"|[^"\r\n{mark}]*)'
    row = rf"{cell}(?:{mark}{cell}){{{len(header) - 1}}}"
    pattern = rf"^(?:[^\r\n]*\r?\n){{{place}}}(?:{row}\r?\n)*(?:{row})?$"
    try:
        if not pl.Series([text]).cast(pl.String).str.contains(pattern).item():
            return None
        schema = dict.fromkeys(grid_of(header, [], []).cells.columns, pl.String)
        cells = pl.read_csv(
            text, has_header=False, separator=separator, skip_lines=place, schema=schema
        )
    except pl.exceptions.PolarsError:  # not UTF-8 throughout, or too wide for a pattern
        return None
    heights = 1 + pl.sum_horizontal(pl.all().str.count_matches(r"\r\n|\r|\n"))
    lines = cells.select((heights.cum_sum() - heights).cast(pl.Int64) + place + 1).to_series()
    return Grid(cells[1:], lines[1:])


def _header_line(top: list[str], named: Collection[str]) -> tuple[str, int]:
    guesses = []
    for separator in _FORMATS:
        rows = [_lenient(line, separator) for line in top]
        known, place = find_header(rows, named)
        guesses.append(((known, len(rows[place])), separator, place))
    return max(guesses, key=lambda guess: guess[0])[1:]


def _lenient(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line.rstrip("\r\n")], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []


def _rows(
    lines: Iterable[str], number: int, separator: str, summary: FileSummary
) -> Iterator[tuple[int, list[str]]]:
    """The header, and then each sound row with the number of its first line."""
    feed = _Feed(lines)
    reader = csv.reader(feed, delimiter=separator, strict=True, skipinitialspace=True)
    width = named_width = 0
    while True:
        taken = feed.taken = []
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error:
            # Typed by hand, or tab-separated with no quoting: `"Vegan" cook`.
            paired = taken[0].count('"') % 2 == 0
            row = _lenient(taken[0], separator) if paired else taken[0].rstrip().split(separator)
            feed.give_back()
            if not paired and (separator != "\t" or len(row) != width):
                fault = 'a quotation mark (") is not closed. Close it, or double it.'
                if not width:
                    raise UserkindError(f"{summary.at(number)}: {fault}") from None
                summary.skip(number, fault)
                row = []
        if not width:
            width = len(row)
            named_width = max((n for n, cell in enumerate(row, 1) if cell.strip()), default=0)
        if len(row) == width:
            yield number, row
        elif len(row) >= named_width and not "".join(row[width:]).strip():
            yield number, (row + [""] * width)[:width]
        elif "".join(row).strip():
            fix = (
                "Quote cells that hold the separator" if len(row) > width else "Add the empty ones"
            )
            summary.skip(number, f"the row has {len(row)} of the header's {width} cells. {fix}.")
            feed.give_back()
        number += len(taken)


class _Feed:
    """Lines for the CSV parser, which can take back those that an unclosed quote swallowed."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.taken: list[str] = []
        self._lines = iter(lines)
        self._again: deque[str] = deque()

    def __iter__(self) -> "_Feed":
        return self

    def __next__(self) -> str:
        line = self._again.popleft() if self._again else next(self._lines)
        self.taken.append(line)
        return line

    def give_back(self) -> None:
        """Offer all but the first line of the last row again."""
        self._again.extendleft(reversed(self.taken[1:]))
        del self.taken[1:]
