"""A table's rows as records."""

from dataclasses import replace

import polars as pl

from userkind.errors import UserkindError, listing
from userkind.fields import COUNT_FIELDS, FIELDS, items_in, plain
from userkind.readers import cells as tidy
from userkind.readers.grid import Grid
from userkind.readers.layout import TELLING, Layout
from userkind.readers.printed import prose, with_authors_unfolded
from userkind.readers.records import KEPT, LISTS, RECEIVED, SCHEMA, is_kind, stacked
from userkind.readers.summary import FileSummary

_COUNTS = (*COUNT_FIELDS, *RECEIVED, "original_reposts", "original_likes")
_IDS = ("id", "post_id", "reply_to", "quote_of", "repost_of", "original_author_id", "reposter_id")
_HANDLES = ("handle", "original_handle", "reposter_handle", "replied_author", "quoted_author")
_MOST_LISTED = 2_500_000  # in one block; as texts, so many would not fit in it
_VERBATIM = ("name", "text", "posts")
_REPOST_WORDS = ("retweet", "retweeted", "repost", "reblog", "rt")


def tidied(grid: Grid, summary: FileSummary) -> Grid:
    """As `layout_of` and `read_table` take it."""
    # polars takes a name between ^ and $ for a pattern.
    cells = grid.cells.rename(lambda name: f"{name} " if name[:1] + name[-1:] == "^$" else name)
    return replace(grid, cells=with_authors_unfolded(cells)).tidied(summary)


def read_table(grid: Grid, layout: Layout, summary: FileSummary) -> pl.DataFrame:
    """The records of a table."""
    if not layout.is_usable():
        raise UserkindError(
            f"{summary.path} has no column that names or describes an account. Its columns are: "
            f"{listing(name[:40] for name in grid.cells.columns)}. "
            "Say which is which, as in --column handle=HEADER."
        )
    layout = replace(layout, headers=dict(layout.headers))
    frame = _without_broken(_fields(grid, layout, summary), grid, layout, summary)
    used = {header for headers in layout.headers.values() for header in headers}
    summary.rows, summary.columns = layout.rows, layout.headers
    summary.ignored = [header for header in grid.cells.columns if header not in used]
    summary.records += len(frame)
    parts = _posts(frame) if layout.rows == "posts" else _accounts(frame, summary)
    records = stacked(part.select(c for c in part.columns if _is_recorded(c)) for part in parts)
    return records.sort("row", maintain_order=True) if len(parts) > 1 else records


def _is_recorded(column: str) -> bool:
    return column in SCHEMA or column == "row" or column.startswith(KEPT)


def _fields(grid: Grid, layout: Layout, summary: FileSummary) -> pl.DataFrame:
    """Each field under its own name, with counts still as text."""
    cells = grid.cells
    # rtweet writes an x before each id, to protect it from spreadsheets.
    is_rtweet = {"statusid", "userid"} <= set(map(plain, cells.columns))
    columns = {"line": grid.lines}
    for field, headers in layout.headers.items():
        columns[field] = pl.select(pl.coalesce(cells[h] for h in headers)).to_series()
        if field in ("name", "description", "location", "text"):
            columns[field] = prose(columns[field])
        if field in _IDS:
            written = columns[field].str.replace(r"^x(\d+)$", "$1") if is_rtweet else columns[field]
            columns[field], ruined = tidy.identifiers(written)
            if field in ("id", "post_id") and len(lines := grid.lines.filter(ruined)):
                summary.remark(
                    f'in "{headers[0]}" lost digits in a spreadsheet and will not be used. '
                    "Import the column as text to keep them.",
                    *("id", len(lines), lines[0]),
                )
    frame = pl.DataFrame(columns | {KEPT + c.name: c for c in cells if c.name not in FIELDS})
    others = (field for field in layout.headers if field not in (*_COUNTS, *_IDS))
    return frame.with_columns(map(_meaning, others)).with_row_index("row")


def _meaning(field: str) -> pl.Expr:
    cell = pl.col(field)
    if field in _HANDLES:
        cell = tidy.handle(cell if field == "handle" else tidy.value(cell))
    elif field in LISTS:
        cell = tidy.words(cell)
    elif field == "platform":
        cell = tidy.value(cell).str.to_lowercase().replace("x", "twitter")
    elif field in ("verified", "matched"):
        cell = tidy.flag(cell)
    elif field == "is_repost":
        cell = tidy.flag(cell) | cell.str.to_lowercase().is_in(_REPOST_WORDS)
    elif field not in _VERBATIM:
        cell = tidy.value(cell)
    return cell.alias(field)


def _without_broken(
    frame: pl.DataFrame, grid: Grid, layout: Layout, summary: FileSummary
) -> pl.DataFrame:
    """Read the counts, and skip each row that has a bad one or has no author."""
    problems: dict[int, str] = {}
    for field in [field for field in layout.headers if field in _COUNTS]:
        header, column = layout.headers[field][0], frame[field]
        numbers, bad = tidy.counts(column)
        if bad.sum() > 1 and numbers.null_count() == len(numbers):
            summary.remark(f'"{header}" holds no numbers, so it is not used as {field}.')
            del layout.headers[field]
        else:
            for row in bad.arg_true():
                fault = f'{header} is "{column[row][:40]}", not a number.'
                problems.setdefault(row, f"{fault} Fix the cell, or leave it empty.")
        frame = frame.with_columns(numbers)
    # A post must have an author. An account need only have something to go on.
    needed = [
        f for f in layout.headers if f in (("id", "handle") if layout.rows == "posts" else TELLING)
    ]
    if needed:
        written = [grid.cells[layout.headers[field][0]] for field in needed]
        for row in (
            pl.select(pl.all_horizontal(c.is_null() for c in written)).to_series().arg_true()
        ):
            names = listing((column.name for column in written), 4)
            problems.setdefault(row, f"the row has no account ({names}). Fill it in, or delete it.")
    for row in sorted(problems):
        summary.skip(frame["line"][row], problems[row])
    return frame.filter(~pl.col("row").is_in(list(problems))) if problems else frame


def _accounts(frame: pl.DataFrame, summary: FileSummary) -> list[pl.DataFrame]:
    profiles = frame.with_columns(kind=pl.lit("profile"))
    if "posts" not in frame:
        return [profiles]
    if frame.select(pl.col("posts").str.count_matches(",").sum()).item() > _MOST_LISTED:
        raise UserkindError(f"{summary.path} lists too many posts in its cells. Give each a row.")
    posts = pl.DataFrame(
        [
            (row, *post)
            for row, cell in frame.select("row", "posts").rows()
            for post in _listed(cell)
        ],
        schema={"row": frame["row"].dtype}
        | dict.fromkeys(("post_id", "text", "time", "lang"), pl.String),
        orient="row",
    )
    authors = frame.select(c for c in ("row", "line", "id", "platform", "handle") if c in frame)
    posts = posts.join(authors, on="row", maintain_order="left")
    return [profiles, posts.with_columns(kind=pl.lit("post"))]


def _listed(cell: str | None) -> list[list[str | None]]:
    items = items_in(cell or "")
    posts = [item if isinstance(item, dict) else {"text": item} for item in items if item]
    keys = ("id", "text", "time", "lang")
    return [[None if post.get(k) is None else str(post[k]) for k in keys] for post in posts]


def _posts(frame: pl.DataFrame) -> list[pl.DataFrame]:
    def field(name: str, dtype: type[pl.DataType] = pl.String) -> pl.Expr:
        return pl.col(name) if name in frame else pl.lit(None, dtype)

    is_repost = field("is_repost", pl.Boolean) | field("repost_of").is_not_null()
    frame = frame.with_columns(
        kind=pl.when(~field("matched", pl.Boolean))
        .then(pl.lit("context"))
        .when(is_repost)
        .then(pl.lit("repost"))
        # minet gives a repost on Bluesky as the original's row, with the reposter named beside it.
        .when(pl.coalesce(field("reposter_id"), field("reposter_handle")).is_not_null())
        .then(pl.lit("original"))
        .otherwise(pl.lit("post"))
    )
    # A repost's row repeats the original's count of reposts, but has no likes of its own.
    originals = frame.filter(field("repost_of").is_not_null() & is_kind("repost")).select(
        "row",
        "line",
        kind=pl.lit("original"),
        platform=field("platform"),
        id=field("original_author_id"),
        handle=pl.coalesce(field("original_handle"), field("text").str.extract(r"^RT @(\w+)")),
        post_id=field("repost_of"),
        reposts_received=pl.coalesce(
            field("original_reposts", pl.Int64), field("reposts_received", pl.Int64)
        ),
        likes_received=field("original_likes", pl.Int64),
    )
    reposts = frame.filter(is_kind("original")).select(
        "row",
        "line",
        kind=pl.lit("repost"),
        platform=field("platform"),
        id=field("reposter_id"),
        handle=field("reposter_handle"),
        repost_of=field("post_id"),
        time=field("repost_time"),
        **{name: field(name) for name in ("text", "lang", "hashtags")},
    )
    return [frame, *(part for part in (originals, reposts) if len(part))]
