"""`read`: any mix of files as one set of accounts."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, get_args

import polars as pl
from pydantic import BaseModel

from userkind.accounts import Accounts, Post
from userkind.errors import UserkindError, listing
from userkind.fields import plain
from userkind.files import PathLike, expanded
from userkind.mentions import MENTIONED, mentions_of
from userkind.readers.assemble import Assembly, assemble
from userkind.readers.campaign_file import Campaign, campaign_of
from userkind.readers.history import mentioned, timelines
from userkind.readers.labels import with_labels
from userkind.readers.layout import TABLE_FIELDS, Rows
from userkind.readers.narrowing import EVERYTHING, Narrowing, When
from userkind.readers.one_file import read_file
from userkind.readers.records import KEPT, RECEIVED, is_kind, stacked
from userkind.readers.source import Memory
from userkind.readers.summary import FileSummary, counted, log


class Dataset(Accounts):
    """The accounts of some files, in order of first appearance, and what they did there.

    `activity` has a row for each post, repost and reposted original, newest first. Its `account`
    is a position among the accounts, or null for an author who was only reposted. `langs` holds
    the language that each account mostly writes in, and `files` tells how each file was read.
    """

    def __init__(
        self, assembly: Assembly, files: list[FileSummary], narrowing: Narrowing = EVERYTHING
    ) -> None:
        accounts = assembly.accounts
        columns = accounts.drop("lang").get_columns()
        super().__init__({c.name.removeprefix(KEPT): c for c in columns}, len(accounts))
        self.langs = accounts["lang"]
        self.activity, self.sightings = assembly.activity, assembly.sightings
        self.files, self.narrowing = files, narrowing
        self.campaign: Campaign | None = None

    def __repr__(self) -> str:
        return f"<Dataset of {len(self):,} accounts from {listing(f.path for f in self.files)}>"

    def with_history(self, fields: Collection[str], max_posts: int) -> Accounts:
        columns = dict(self.columns)
        if "posts" in fields and "posts" not in columns:
            columns["posts"] = timelines(self.activity, len(self), max_posts)
        given = Accounts(columns, len(self))
        if MENTIONED not in fields:
            return given
        # An account that is only listed may still have a `text`.
        pairs = zip(mentioned(self.activity, len(self)), self.texts("text"), strict=True)
        return given.mentioning(own or mentions_of(Post(text=text)) for own, text in pairs)

    def part(self, places: Sequence[int]) -> "Dataset":
        """Some of the accounts, in this order, with what they did."""
        part = copy(self)
        Accounts.__init__(part, self.take(places).columns, len(places))
        moved = pl.col("account").replace_strict(places, range(len(places)), default=None)
        part.activity = self.activity.with_columns(moved.cast(pl.get_index_type())).drop_nulls(
            "account"
        )
        return part

    def counts(self, activity: pl.DataFrame | None = None) -> pl.DataFrame:
        """Each account's posts and reposts, and the reposts and likes that its posts received.

        A count is null where the input does not tell it, as for a list of profiles. With a part
        of the `activity`, only that is counted.
        """
        activity = self.activity if activity is None else activity
        done = activity.group_by("account").agg(
            posts=is_kind("post").sum(),
            reposts=is_kind("repost").sum(),
            **{name: pl.col(name).sum() for name in RECEIVED},
        )
        places = pl.select(account=pl.int_range(len(self), dtype=pl.get_index_type()))
        counts = places.join(done, on="account", how="left", maintain_order="left").drop("account")
        told = [name for name in RECEIVED if activity[name].count()]
        told += ["posts", "reposts"] if len(activity) else []
        return counts.cast(pl.Int64).with_columns(
            pl.col(name).fill_null(0) if name in told else pl.lit(None, pl.Int64).alias(name)
            for name in counts.columns
        )

    def totals(self) -> dict[str, int | None]:
        """The number of accounts, and the sums of `counts`."""
        sums = {c.name: int(c.sum()) if c.count() else None for c in self.counts()}
        return {"accounts": len(self), **sums}

    def to_polars(self) -> pl.DataFrame:
        """The accounts as a frame, without their lists of posts."""
        return pl.DataFrame({name: c for name, c in self.columns.items() if name != "posts"})


def read(
    *paths: Any,
    columns: Mapping[str, str] | None = None,
    rows: Rows | None = None,
    labels: Any = None,
    hashtags: Iterable[str] = (),
    since: When = None,
    until: When = None,
    langs: Iterable[str] = (),
    strict: bool = False,
    max_posts: int = 1,
    campaign: Campaign | PathLike | None = None,
) -> Dataset:
    """Read files of any supported format, or standard input for `-`, as one set of accounts.

    A frame or a list of dicts is read as a file is, so posts are grouped by their authors.
    `columns` gives the header of each field whose column is not recognised, and `rows` says
    whether a table lists posts or accounts. `labels` are tables whose columns are joined to the
    accounts. `hashtags`, `since`, `until` (inclusive, UTC) and `langs` narrow the posts. A broken
    record is skipped with a warning, unless `strict`. A model takes as many posts as it wants; with
    `max_posts` above 1, each account has a column of that many own `posts` at most, newest first.
    A `campaign` file narrows the posts to its hashtags and keywords, unless `hashtags` are given.
    """
    described = None if campaign is None else campaign_of(campaign)
    files = _listed(paths)
    chosen = chosen_columns(columns or {})
    if rows not in (None, *get_args(Rows)):
        raise UserkindError(f'rows is "{rows}". Give "posts" or "accounts".')
    narrowing = Narrowing.of(hashtags, langs, since, until)
    frames, summaries, numbered = [], [], 0
    for number, path in enumerate(files):
        records, summary = read_file(
            path, columns=chosen, rows=rows, strict=strict, needs_dates=narrowing.needs_dates
        )
        frames.append(records.with_columns(pl.col("record") + numbered, file=number))
        numbered += records.select(pl.col("record").max()).item() or 0
        summaries.append(summary)
    everything = pl.concat(frames, how="diagonal_relaxed")
    if (
        described
        and not narrowing.hashtags
        and everything.select(is_kind("post", "repost").any()).item()
    ):
        topic = tuple(described.hashtags), tuple(described.keywords)
        narrowing = replace(narrowing, hashtags=topic[0], keywords=topic[1])
    assembly = assemble(everything, narrowing)
    if assembly.accounts.is_empty():
        raise UserkindError(
            f"No account in {listing(summary.path for summary in summaries)} "
            + (
                "passes --hashtag, --since, --until and --lang"
                + (", and has a hashtag or keyword of the campaign." if described else ".")
                if narrowing != EVERYTHING
                else "posts or is listed."
            )
        )
    for table in [] if labels is None else _listed([labels]):
        records, summary = read_account_table(table, chosen, strict)
        assembly.accounts = with_labels(assembly.accounts, records, summary)
        summaries.append(summary)
    _check_found(chosen, summaries)
    dataset = Dataset(assembly, summaries, narrowing)
    dataset.campaign = described
    if described and (narrowing.hashtags or narrowing.keywords):
        done = len(dataset.activity.filter(is_kind("post", "repost")))
        log.info(
            "On the campaign's topic: %s of the posts and reposts, by %s.",
            *(f"{done:,}", counted(len(dataset), "account")),
        )
    if max_posts > 1:
        dataset.columns["posts"] = timelines(dataset.activity, len(dataset), max_posts)
    return dataset


def read_account_table(
    source: Any, columns: Mapping[str, str] = {}, strict: bool = False
) -> tuple[pl.DataFrame, FileSummary]:
    """The rows of a file, frame or list that is about accounts, such as their labels."""
    records, summary = read_file(
        _listed([source])[0], columns=columns, rows="accounts", strict=strict
    )
    return records.filter(is_kind("profile")), summary


def read_part(lines: bytes, name: str = "the lines") -> Dataset:
    """The accounts, if any, of some JSON Lines that are known to be sound. Nothing is logged."""
    records, summary = read_file(
        Memory(name, lines), columns={}, rows=None, strict=False, quiet=True
    )
    return Dataset(assemble(records.with_columns(file=0), EVERYTHING), [summary])


def read_apart(items: Sequence[Mapping[str, Any]]) -> Dataset:
    """The accounts of a platform's records or responses, never joined from one to another."""
    body = Memory("the body", Memory.of(items).content)
    try:
        records, summary = read_file(body, columns={}, rows=None, strict=True)
    except UserkindError as error:  # each item has a line of its own
        message = re.sub(r"^the body, line (\d+)", lambda m: f"Item {int(m[1]) - 1}", str(error))
        raise UserkindError(message) from None
    # One that holds no account, such as a like, gets an empty one.
    filled = records.filter(is_kind("post", "repost", "profile"))["line"]
    empty = pl.Series("line", sorted({*range(1, len(items) + 1)} - {*filled}), pl.Int64)
    blanks = empty.to_frame().with_columns(kind=pl.lit("profile"), record=-pl.col("line"))
    records = stacked([records, blanks]).sort("line", maintain_order=True)
    apart = pl.format("{} {}", "line", pl.col("platform").fill_null(""))  # platforms never join
    assembly = assemble(records.with_columns(platform=apart), EVERYTHING)
    assembly.accounts = assembly.accounts.with_columns(pl.col("platform").str.extract(" (.+)"))
    return Dataset(assembly, [summary])


def _listed(given: Iterable[Any]) -> list[PathLike | Memory]:
    sources: dict[object, PathLike | Memory] = {}
    for data in given:
        if isinstance(data, Memory) or hasattr(data, "to_csv") or hasattr(data, "write_parquet"):
            sources[id(data)] = data if isinstance(data, Memory) else Memory.of(data)
            continue
        several = isinstance(data, Iterable) and not isinstance(data, str | Mapping | BaseModel)
        items = list(data) if several else [data]
        if all(isinstance(item, str | os.PathLike) for item in items):
            # A file that is named twice would count its posts twice, if they have no ids.
            sources |= {os.path.realpath(path): path for item in items for path in expanded(item)}
        elif all(isinstance(item, Mapping | BaseModel) for item in items):
            sources[id(data)] = Memory.of(items)
        else:
            raise UserkindError(f"Expected paths, a frame or dicts, not {type(data).__name__}.")
    if not sources:
        raise UserkindError('Name one or more files to read, or "-" for standard input.')
    return list(sources.values())


def chosen_columns(columns: Mapping[str, str]) -> dict[str, str]:
    fields = {plain(field): field for field in TABLE_FIELDS}
    if unknown := [field for field in columns if plain(field) not in fields]:
        raise UserkindError(
            f'There is no field "{unknown[0]}". --column takes FIELD=HEADER, where FIELD is one '
            f"of: {listing(TABLE_FIELDS)}."
        )
    return {fields[plain(field)]: header for field, header in columns.items()}


def _check_found(chosen: Mapping[str, str], summaries: list[FileSummary]) -> None:
    found = [h for s in summaries for headers in (*s.columns.values(), s.ignored) for h in headers]
    for field, header in chosen.items():
        if plain(header) not in map(plain, found):
            raise UserkindError(
                f'No table has the column "{header}" that --column gives for {field}. '
                f"The columns are: {listing(dict.fromkeys(found))}."
            )
