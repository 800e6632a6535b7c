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
        headers = list(enumerate(self.cells.columns))
        cells = self.cells.select(trimmed(pl.all()))
        repeats = pl.sum_horizontal(pl.nth(n).eq_missing(header) for n, header in headers)
        filled = pl.any_horizontal(pl.all().is_not_null())
        wanted = cells.select(filled & (repeats <= max(1, cells.width // 2))).to_series()
        cells, lines = cells.filter(wanted), self.lines.filter(wanted)
        last = cells.row(-1) if len(cells) > 2 and not summary.continues else ()
        if _TOTAL.fullmatch("\0".join(filter(None, last))):
            summary.remark(f"left out {summary.unit} {lines[-1]}, which is a row of totals.")
            return Grid(cells[:-1], lines[:-1])
        return Grid(cells, lines)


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
