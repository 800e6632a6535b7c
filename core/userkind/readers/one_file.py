"""One file of any format as records, a piece at a time."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import polars as pl

from userkind.errors import UserkindError, listing
from userkind.fields import OTHERS_WORDS
from userkind.files import PathLike
from userkind.readers.dates import DAY_FIRST, SETTLED, parse_dates
from userkind.readers.delimited import read_delimited
from userkind.readers.grid import Grid
from userkind.readers.inputs import File, Input, at_hand
from userkind.readers.layout import Layout, Rows, continued, layout_of
from userkind.readers.numbering import LONG_IDS, MAY_NUMBER_A_ROW
from userkind.readers.records import ANY, DONE, UNSETTLED, is_kind, stacked
from userkind.readers.source import Source, opened
from userkind.readers.summary import FileSummary
from userkind.readers.table import read_table, tidied
from userkind.readers.typed_tables import parquet_blocks, read_workbook

_TYPED_REPOST = r"^RT @\w"
_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'", "\r\n": "\n"}
# Bytes that were no letter, or else UTF-8 or another alphabet that was taken for Windows-1252.
_DAMAGED = r"\ufffd|Ã[\xa0-\xbf]|ðŸ|[À-ÿ]{4}"
_NO_LANGUAGE = r"^(?:und|zxx|mul|mis|art|q[a-t][a-z])$"

Piece = tuple[pl.DataFrame, FileSummary]
_Parse = Callable[[FileSummary], tuple[pl.DataFrame, Grid | None]]


@dataclass(frozen=True)
class Manner:
    """The user's word on how files are to be read."""

    columns: Mapping[str, str] = field(default_factory=dict)
    rows: Rows | None = None
    strict: bool = False
    needs_dates: bool = False


def read_file(given: PathLike | Input, manner: Manner) -> Piece:
    """The file's records, with `record` numbering those that it holds, and how it was read."""
    frames, summaries, start = [], [], 0
    for load in pieces(given, manner):
        records, summary = load()
        frames.append(records.with_columns(pl.col("record") + start))
        summaries.append(summary)
        start += len(records)
    total = summed(summaries, manner)
    return with_dates_settled(pl.concat(frames, how="diagonal_relaxed"), total.date_order), total


def pieces(given: PathLike | Input, manner: Manner) -> Iterator[Callable[[], Piece]]:
    """A way to read each piece, until the next is asked for. Any of them may be passed over."""
    with at_hand(given) as found, opened(found, strict=manner.strict) as source:
        reading = None
        for parse in _parses(source, list(manner.columns.values())):
            reading = reading or _Pieces(found, manner, source.summary, parse)
            yield partial(reading.piece, parse)


def summed(summaries: list[FileSummary], manner: Manner) -> FileSummary:
    """Of a whole file, from those of its pieces."""
    total = summaries[0].blank()
    for summary in summaries:
        total.add(summary)
    if not (total.filled[ANY] or total.records):
        headers = [header for own in (*total.columns.values(), total.ignored) for header in own]
        found = f" Its columns are: {listing(dict.fromkeys(headers))}." if headers else ""
        reasons = "".join(f"\n{problem}" for problem in total.problems)
        raise UserkindError(f"{total.path} has no usable record.{found}{reasons}")
    if total.date_order in SETTLED:
        total.doubtful_date = None
    if total.doubtful_date and manner.needs_dates:
        raise UserkindError(
            f'{total.at(total.doubtful_line)}: "{total.doubtful_date}" may have its day or its '
            "month first. Write the dates as 2024-01-31."
        )
    return total


def with_dates_settled(records: pl.DataFrame, order: int) -> pl.DataFrame:
    """A piece's dates may all read two ways, and another piece show which is right."""
    if UNSETTLED in records and order == DAY_FIRST:
        moments = parse_dates(records[UNSETTLED], order).moments
        records = records.with_columns(time=moments.fill_null(records["time"]))
    return records.drop(UNSETTLED, strict=False)


def read_cells(path: PathLike) -> tuple[Grid, FileSummary]:
    """A table as it was typed, whatever its columns may mean."""
    with opened(path, strict=True) as source:
        summary = source.summary
        found = (parse(summary)[1] for parse in _parses(source, []))
        grids = [grid.tidied(summary) for grid in found if grid]
    if not grids:
        raise UserkindError(f"{path} is not a table.")
    summary.announce(briefly=True)
    cells = pl.concat([grid.cells for grid in grids], how="diagonal")
    return Grid(cells, pl.concat([grid.lines for grid in grids])), summary


def _parses(source: Source, named: list[str]) -> Iterator[_Parse]:
    kind = source.kind()
    if kind == "json":
        from userkind.readers.json_records import read_json

        yield from read_json(source)
    elif kind == "workbook":
        grid = read_workbook(source, named)
        yield lambda _: (stacked([]), grid)
    else:
        for load in parquet_blocks(source) if kind == "parquet" else read_delimited(source, named):
            yield partial(_as_table, load)


def _as_table(
    load: Callable[[FileSummary], Grid], summary: FileSummary
) -> tuple[pl.DataFrame, Grid]:
    return stacked([]), load(summary)


class _Pieces:
    """Reads the pieces of one file alike: the first settles the layout."""

    def __init__(self, given: Input, manner: Manner, whole: FileSummary, first: _Parse) -> None:
        self._given, self._manner, self._whole, self._first = given, manner, whole, first
        self._layout: Layout | None = None

    def piece(self, parse: _Parse) -> Piece:
        summary = self._whole.blank()
        activity, grid = parse(summary)
        parts = [activity.with_columns(record=(~is_kind("original")).cast(pl.Int64).cum_sum())]
        if grid is not None:
            grid = tidied(grid, summary)
            table = read_table(grid, self._layout_of(grid, parse), summary)
            parts.append(table.with_columns(record=pl.col("row") + len(activity) + 1).drop("row"))
        records = stacked(parts).with_columns(pl.col("record").rle_id().cast(pl.Int64))
        if len(damaged := records["line"].filter(records["name"].str.contains(_DAMAGED))):
            remark = "with damaged characters. Export the file again in UTF-8."
            summary.remark(remark, "name", len(damaged), damaged[0])
        records = _with_dates(records, summary, self._manner.needs_dates)
        if isinstance(self._given, File):
            records = _with_pictures_found(records, self._given.home)
        records = _with_own_words(records)
        summary.filled = {column.name: column.count() for column in records}
        summary.filled[DONE] = records.select(is_kind("post", "repost").sum()).item()
        summary.filled[LONG_IDS] = records.select((~MAY_NUMBER_A_ROW).sum()).item()
        if not summary.continues:  # what is amiss with the file itself shows at its end
            summary.add(self._whole)
        return records, summary

    def _layout_of(self, grid: Grid, parse: _Parse) -> Layout:
        chosen, rows = self._manner.columns, self._manner.rows
        if self._layout is None:
            spare = self._whole.blank()
            first = grid if parse is self._first else self._first(spare)[1]
            if first is None:
                return layout_of(grid.cells, chosen, rows)
            first = first if first is grid else tidied(first, spare)
            self._layout = layout_of(first.cells, chosen, rows)
        return continued(self._layout, grid.cells, chosen)


def _with_dates(records: pl.DataFrame, summary: FileSummary, needed: bool) -> pl.DataFrame:
    """Times as UTC. Only a choice of dates makes one that cannot be read a fault."""
    written, lines = records["time"], records["line"]
    dates = parse_dates(written)
    timed = records.with_columns(dates.moments, parse_dates(records["collected"]).moments)
    summary.date_order = dates.order
    if dates.two_ways is not None:
        summary.doubtful_date, summary.doubtful_line = (
            written[dates.two_ways],
            lines[dates.two_ways],
        )
        timed = timed if dates.order else timed.with_columns(written.alias(UNSETTLED))
    if not needed:
        return timed
    unread = written.is_not_null() & dates.moments.is_null() & (records["kind"] != "original")
    for row in unread.arg_true():
        summary.skip(lines[row], f'"{written[row][:40]}" is not a date. Write it as 2024-01-31.')
        summary.records -= 1
    return timed.filter(~unread)


def _with_pictures_found(records: pl.DataFrame, home: Path) -> pl.DataFrame:
    """A picture's relative path starts at the file that gives it, if such a picture is there."""
    written = records["image"].drop_nulls()
    paths = written.filter(~written.str.contains("://|^data:")).unique()
    beside = {path: str(home / path.replace("\\", "/")) for path in paths}
    # os.path, since pathlib raises an error for a cell that is too long to be a path.
    found = {path: there for path, there in beside.items() if os.path.isfile(there)}  # noqa: PTH113
    return records.with_columns(pl.col("image").replace(found)) if found else records


def _with_own_words(records: pl.DataFrame) -> pl.DataFrame:
    """Set `words` to the part of `text` that its author wrote, and tidy the language."""
    text, kind = pl.col("text"), pl.col("kind")
    lang = pl.col("lang").str.to_lowercase().str.extract(r"\p{L}+", 0)
    records = records.with_columns(
        pl.col("text", "description").str.replace_many(_ENTITIES),
        kind=pl.when((kind == "post") & text.str.contains(_TYPED_REPOST))
        .then(pl.lit("repost"))
        .otherwise(kind),
        lang=pl.when(~lang.str.contains(_NO_LANGUAGE)).then(lang),
    )
    own = pl.when(is_kind("post", "profile")).then(
        text.str.replace(OTHERS_WORDS, "").str.strip_chars()
    )
    return records.with_columns(words=own.replace("", None))
