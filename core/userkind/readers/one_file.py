"""One file of any format as records."""

import os
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from userkind.errors import UserkindError, listing
from userkind.fields import OTHERS_WORDS
from userkind.files import PathLike
from userkind.readers.dates import parse_dates
from userkind.readers.delimited import read_delimited
from userkind.readers.grid import Grid
from userkind.readers.layout import Rows
from userkind.readers.records import is_kind, stacked
from userkind.readers.source import Memory, Source, opened
from userkind.readers.summary import FileSummary, counted
from userkind.readers.table import read_table
from userkind.readers.typed_tables import read_parquet, read_workbook

_TYPED_REPOST = r"^RT @\w"
_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'", "\r\n": "\n"}
_NO_LANGUAGE = r"^(?:und|zxx|mul|mis|art|q[a-t][a-z])$"


def read_file(
    path: PathLike | Memory,
    *,
    columns: Mapping[str, str],
    rows: Rows | None,
    strict: bool,
    needs_dates: bool = False,
    quiet: bool = False,
) -> tuple[pl.DataFrame, FileSummary]:
    """The file's records, with `record` numbering those that it holds, and how it was read."""
    with opened(path, strict=strict) as source:
        summary = source.summary
        activity, grid = _contents(source, list(columns.values()))
    parts = [activity.with_columns(record=_counting(~is_kind("original")))]
    if grid is not None:
        table = read_table(grid, summary, columns, rows)
        parts.append(table.with_columns(record=pl.col("row") + len(activity) + 1).drop("row"))
    records = stacked(parts)
    if records.is_empty() and not summary.records:
        found = f" Its columns are: {listing(grid.cells.columns)}." if grid else ""
        reasons = "".join(f"\n{problem}" for problem in summary.problems)
        raise UserkindError(f"{summary.path} has no usable record.{found}{reasons}")
    if damaged := records.filter(pl.col("name").str.contains("\ufffd"))["line"].to_list():
        summary.warn(
            f"{counted(len(damaged), 'name')} with damaged characters ({summary.unit} "
            f"{listing(damaged, 5)}). Export the file again in UTF-8."
        )
    records = _with_dates(records, summary, needs_dates)
    if not quiet:
        summary.announce()
    if not isinstance(path, Memory):
        records = _with_pictures_found(records, Path(path).parent)
    return _with_own_words(records), summary


def read_cells(path: PathLike) -> tuple[Grid, FileSummary]:
    """A table as it was typed, whatever its columns may mean."""
    with opened(path, strict=True) as source:
        grid = _contents(source, [])[1]
    if grid is None:
        raise UserkindError(f"{path} is not a table.")
    return grid.tidied(source.summary), source.summary


def _counting(rows: pl.Expr) -> pl.Expr:
    return rows.cast(pl.Int64).cum_sum()


def _contents(source: Source, named: list[str]) -> tuple[pl.DataFrame, Grid | None]:
    kind = source.kind()
    if kind == "json":
        from userkind.readers.json_records import read_json

        return read_json(source)
    if kind == "parquet":
        return stacked([]), read_parquet(source)
    return stacked([]), (read_workbook if kind == "workbook" else read_delimited)(source, named)


def _with_dates(records: pl.DataFrame, summary: FileSummary, needed: bool) -> pl.DataFrame:
    """Times as UTC. Only a choice of dates makes one that cannot be read a fault."""
    written, lines = records["time"], records["line"]
    dates = parse_dates(written)
    timed = records.with_columns(dates.moments, parse_dates(records["collected"]).moments)
    summary.doubtful_date = None if dates.doubt is None else written[dates.doubt]
    if not needed:
        return timed
    if dates.doubt is not None:
        raise UserkindError(
            f'{summary.at(lines[dates.doubt])}: "{written[dates.doubt]}" may have its day or its '
            "month first. Write the dates as 2024-01-31."
        )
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
