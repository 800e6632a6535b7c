"""A table as cells of text, and finding its header among title rows."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import polars as pl

from userkind.errors import UserkindError
from userkind.fields import field_of, plain
from userkind.readers.cells import trimmed
from userkind.readers.summary import FileSummary

LINE = "\0line"  # no header can be this
MAX_COLUMNS = 5_000
HEADER_WITHIN = 50  # rows from the top

_BATCH = 2_000  # small enough to stay in the processor's cache
_TOTAL = re.compile(r"(?:(?:grand )?totals?|sum):?(?:\0[\d.,\s]+)+", re.IGNORECASE)


@dataclass
class Grid:
    """A table's cells, all as text, and the line on which each row starts."""

    cells: pl.DataFrame
    lines: pl.Series

    def tidied(self, summary: FileSummary) -> "Grid":
        """With trimmed cells, and without rows that are empty, a header again, or a total."""
        if not self.cells.width:
            return self
        cells = self.cells.select(trimmed(pl.all()))
        wanted = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
        wanted.scatter(_headers_again(Grid(cells, self.lines), summary), False)
        cells, lines = cells.filter(wanted), self.lines.filter(wanted)
        last = cells.row(-1) if len(cells) > 2 and not summary.continues else ()
        if _TOTAL.fullmatch("\0".join(filter(None, last))):
            summary.remark(f"left out {summary.unit} {lines[-1]}, which is a row of totals.")
            return Grid(cells[:-1], lines[:-1])
        return Grid(cells, lines)


def _headers_again(grid: Grid, summary: FileSummary) -> pl.Series:
    """The rows at which another export begins. Its columns must come in the same order."""
    names = [re.sub(r" \(\d+\)$", "", header).lower() for header in grid.cells.columns]
    most = max(1, len(names) // 2)
    # A few short cells show which rows are worth a closer look.
    first = pl.nth(range(min(len(names), 3)))
    short = pl.when(first.str.len_bytes() <= 4 * max(map(len, names))).then(first)
    opens = pl.any_horizontal(short.str.to_lowercase().is_in(names))
    rows = grid.cells.select(opens).to_series().arg_true()
    if rows.is_empty():
        return rows
    cells = grid.cells[rows].select(pl.all().str.to_lowercase().str.strip_prefix("\ufeff"))
    placed, known = cells.select(
        placed=pl.sum_horizontal(pl.nth(n).eq_missing(name) for n, name in enumerate(names)),
        known=pl.concat_list(pl.all()).list.set_intersection(names).list.len(),
    )
    if len(moved := rows.filter((known > most) & (known > placed))):
        raise UserkindError(
            f"{summary.at(grid.lines[moved[0]])}: the header comes again, with its columns in "
            "another order. Save each export as a file of its own."
        )
    return rows.filter(placed > most)


def find_header(rows: Sequence[Sequence[str]], named: Collection[str]) -> tuple[int, int]:
    """How many known column names the likeliest header has, and which of `rows` it is.

    `named` are the headers that the user gave fields to.
    """
    wanted = set(map(plain, named))

    def score(place: int) -> tuple[int, int]:
        names = {plain(cell) for cell in rows[place] if len(cell) < 200} - {""}
        known = sum(1 for name in names if name in wanted or field_of(name))
        # With one known name, a title such as "Posts" must lose to a wider header.
        return known, len(names) if known else 0

    place = max(range(len(rows)), key=score, default=0)
    if rows and score(place)[0]:
        return score(place)[0], place
    return 0, next((n for n, row in enumerate(rows) if any(row)), 0)


def check_width(columns: int, summary: FileSummary) -> None:
    if columns > MAX_COLUMNS:
        raise UserkindError(
            f"{summary.path} has over {MAX_COLUMNS:,} columns. Save it with those that you need."
        )


def grid_from(header: Sequence[str], rows: Iterable[tuple[int, Sequence[str]]]) -> Grid:
    """Of rows that are as wide as their header, each with its line."""
    schema, rows = dict.fromkeys(_distinct(header), pl.String), iter(rows)
    frames, lines = [pl.DataFrame(schema=schema)], list[int]()
    while batch := list(islice(rows, _BATCH)):
        numbers, texts = zip(*batch, strict=True)
        columns = zip(schema, zip(*texts, strict=True), strict=True)
        frames.append(pl.DataFrame([pl.Series(name, own, pl.String) for name, own in columns]))
        lines += numbers
    return Grid(pl.concat(frames, rechunk=True), pl.Series(lines, dtype=pl.Int64))


def _distinct(header: Sequence[str]) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for place, cell in enumerate(header, 1):
        name = cell.strip().lstrip("\ufeff") or f"column {place}"
        while seen[name]:
            seen[name] += 1
            name = f"{name} ({seen[name]})"
        seen[name] += 1
        names.append(name)
    return names
