"""CSV and its kin. The separator is whichever gives a header that we know."""

import csv
import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import islice

import polars as pl

from userkind.errors import UserkindError
from userkind.readers.blocks import BYTES, Block, blocks
from userkind.readers.grid import HEADER_WITHIN, Grid, check_width, find_header, grid_from
from userkind.readers.source import STEP, Source, as_utf_8, lines_of
from userkind.readers.summary import FileSummary

MAX_CELL = 1 << 24
_FORMATS = {",": "CSV", "\t": "TSV", ";": "CSV with semicolons", "|": "CSV with bars"}
_SMALL = 1 << 18  # parsed before a pattern is compiled
_MOST_REREAD = 2_000_000  # lines of a block; each open quote could swallow all that follow
_LINE_END = r"(?:\r\n?|\n)"


def read_delimited(
    source: Source, named: Collection[str]
) -> Iterator[Callable[[FileSummary], Grid]]:
    """A way to parse each block. `named` are the headers that the user gave fields to."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
    table = _Table(source, named)
    return (partial(table.grid, block) for block in blocks(source, table.cut, table.width))


class _Table:
    def __init__(self, source: Source, named: Collection[str]) -> None:
        head, summary = source.head, source.summary
        if len(head) >= STEP // 2:  # it may end in half a letter
            head = head.rstrip(bytes(range(128, 256)))
        lines = list(islice(lines_of(as_utf_8(head, summary.blank())), 20 * HEADER_WITHIN))
        self._separator, self._place = _header_line(lines[:HEADER_WITHIN], named)
        summary.format = _FORMATS[self._separator]
        rows = _rows(lines[self._place :], self._place + 1, self._separator, summary, [])
        _, self._header = next(rows, (0, []))
        self.width, self._path = len(self._header), summary.path
        check_width(self.width, summary)
        mark = self._separator.replace("\t", r"\t").replace("|", r"\|")
        cell = rf'(?:"[^"]*(?:""[^"]*)*"|[^"\r\n{mark}]*)'
        self._sound_row = rf"{cell}(?:{mark}{cell}){{{max(self.width - 1, 0)}}}"

    def cut(self, before: list[bytes], text: bytes) -> int | None:
        """The end of a line that is not in a quoted cell.

        One stray quotation mark would upset a count of them, so sound rows to follow weigh more.
        """
        if (size := sum(map(len, before))) > BYTES + 4 * MAX_CELL:
            raise UserkindError(
                f"{self._path} has a row of over {MAX_CELL >> 18} MiB. Is it a table?"
            )
        if b"\n" not in text and b"\r" not in text:
            return None
        sound_rows = re.compile(f"(?>{self._sound_row}{_LINE_END}){{20}}".encode())
        quotes, counted = sum(chunk.count(b'"') for chunk in before), 0
        places: dict[tuple[bool, bool], int] = {}
        for end in islice(re.finditer(rb"\r\n|\r(?=.)|\n", text), 500):
            quotes, counted = quotes + text.count(b'"', counted, end.end()), end.end()
            places.setdefault((bool(sound_rows.match(text, counted)), quotes % 2 == 0), counted)
        if size < BYTES + MAX_CELL:
            places.pop((False, False), None)
        return places[max(places)] if places else None

    def grid(self, block: Block, summary: FileSummary) -> Grid:
        text, is_first = as_utf_8(block.text(), summary), block.line == 1
        summary.continues = not block.is_last
        skip = self._place if is_first else 0
        grid = self._if_flawless(text, skip, block.line) if len(text) > _SMALL else None
        grid = grid or self._parsed(text, skip, block.line, summary)
        return Grid(grid.cells[is_first:], grid.lines[is_first:])

    def _parsed(self, text: bytes, skip: int, line: int, summary: FileSummary) -> Grid:
        lines = islice(lines_of(text), skip, None)
        rows = _rows(lines, line + skip, self._separator, summary, self._header)
        return grid_from(self._header, rows)

    def _if_flawless(self, text: bytes, skip: int, line: int) -> Grid | None:
        """polars is many times faster, but misreads a flawed row without a word."""
        row = self._sound_row
        pattern = rf"^(?:[^\r\n]*\r?\n){{{skip}}}(?:{row}\r?\n)*(?:{row})?$"
        schema = grid_from(self._header, []).cells.schema
        try:
            if not pl.Series([text]).cast(pl.String).str.contains(pattern).item():
                return None
            cells = pl.read_csv(
                text, has_header=False, separator=self._separator, skip_lines=skip, schema=schema
            )
        except pl.exceptions.PolarsError:  # not UTF-8 throughout, or too wide for a pattern
            return None
        if len(text) > MAX_CELL and any((c.str.len_bytes() > MAX_CELL).any() for c in cells):
            return None
        lines = pl.int_range(len(cells), eager=True)
        if text.count(b"\n") != skip + len(cells):
            extra = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
            lines += cells.select(extra.cum_sum() - extra).to_series()
        return Grid(cells, lines + line + skip)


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
    lines: Iterable[str], number: int, separator: str, summary: FileSummary, header: list[str]
) -> Iterator[tuple[int, list[str]]]:
    """Each sound row, with the number of its first line. With no `header`, the first is that."""
    feed = _Feed(lines)
    reader = csv.reader(feed, delimiter=separator, strict=True, skipinitialspace=True)
    width = len(header)
    named_width = max((n for n, cell in enumerate(header, 1) if cell.strip()), default=0)
    while True:
        taken = feed.taken = []
        if feed.given_back > _MOST_REREAD:
            raise UserkindError(
                f'{summary.at(number)}: too many quotation marks (") are not closed. '
                "Export the file again."
            )
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error:
            if len(taken[0]) > MAX_CELL:
                feed.give_back()
                summary.skip(number, f"the row is over {MAX_CELL >> 20} million characters long.")
                number += 1
                continue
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
        if len(row) == width or not width:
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
        self.given_back = 0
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
        self.given_back += len(self.taken) - 1
        del self.taken[1:]
