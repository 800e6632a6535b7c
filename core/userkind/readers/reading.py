"""What `read` and `scan` are asked for, and what they make of the files as a whole."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, get_args

import polars as pl

from userkind.errors import UserkindError, listing
from userkind.fields import plain
from userkind.files import PathLike
from userkind.readers.campaign_file import Campaign, campaign_of
from userkind.readers.inputs import Memory, listed
from userkind.readers.layout import TABLE_FIELDS, Rows
from userkind.readers.narrowing import EVERYTHING, Narrowing, When
from userkind.readers.one_file import Manner, read_file
from userkind.readers.records import DONE, RECEIVED, is_kind
from userkind.readers.summary import FileSummary, counted, log

_ANNOUNCED = 20  # files; of the others, only what is amiss is told


@dataclass(frozen=True)
class Reading:
    """The options of `read`, checked."""

    manner: Manner
    narrowing: Narrowing
    campaign: Campaign | None
    labels: list[PathLike | Memory]

    @classmethod
    def of(
        cls,
        columns: Mapping[str, str] | None = None,
        rows: Rows | None = None,
        labels: Any = None,
        hashtags: Iterable[str] = (),
        since: When = None,
        until: When = None,
        langs: Iterable[str] = (),
        strict: bool = False,
        campaign: Campaign | PathLike | None = None,
    ) -> "Reading":
        described = None if campaign is None else campaign_of(campaign)
        if rows not in (None, *get_args(Rows)):
            raise UserkindError(f'rows is "{rows}". Give "posts" or "accounts".')
        narrowing = Narrowing.of(hashtags, langs, since, until)
        manner = Manner(chosen_columns(columns or {}), rows, strict, narrowing.needs_dates)
        return cls(manner, narrowing, described, [] if labels is None else listed([labels]))

    def narrowing_for(self, files: list[FileSummary]) -> Narrowing:
        """A campaign's topic chooses among posts, and leaves a list of accounts whole."""
        narrowing, filled = self.narrowing, filled_in(files)
        if (campaign := self.campaign) and not narrowing.hashtags and filled[DONE]:
            topic = tuple(campaign.hashtags), tuple(campaign.keywords)
            narrowing = replace(narrowing, hashtags=topic[0], keywords=topic[1])
        narrowing.check({name for name, count in filled.items() if count}, "the input")
        for file in files:
            if file.rows == "posts" and not file.readers:
                narrowing.check(file.columns, file.path)
        return narrowing

    def label_tables(self) -> list[tuple[pl.DataFrame, FileSummary]]:
        return [read_account_table(t, self.manner.columns, self.manner.strict) for t in self.labels]

    def check_columns(self, files: list[FileSummary]) -> None:
        found = [h for f in files for headers in (*f.columns.values(), f.ignored) for h in headers]
        for field, header in self.manner.columns.items():
            if plain(header) not in map(plain, found):
                raise UserkindError(
                    f'No table has the column "{header}" that --column gives for {field}. '
                    f"The columns are: {listing(dict.fromkeys(found))}."
                )

    def check_found(
        self, accounts: int, done: int, files: list[FileSummary], narrowing: Narrowing
    ) -> None:
        """`done` are the posts and reposts of the `accounts`."""
        if not accounts:
            passing = "passes --hashtag, --since, --until and --lang" + (
                ", and has a hashtag or keyword of the campaign" if self.campaign else ""
            )
            what = "posts or is listed" if narrowing == EVERYTHING else passing
            raise UserkindError(f"No account in {listing(file.path for file in files)} {what}.")
        if self.campaign and narrowing.has_topic:
            log.info(
                "On the campaign's topic: %s of the posts and reposts, by %s.",
                *(f"{done:,}", counted(accounts, "account")),
            )


def announce(files: list[FileSummary]) -> None:
    for number, file in enumerate(files):
        file.announce(briefly=number >= _ANNOUNCED)
    tables = [file for file in files if file.rows == "posts"]
    for field in ("text", "time", *RECEIVED):
        lacking = [file.path for file in tables if field not in file.columns]
        if lacking and any(file.filled.get(field) for file in files):
            log.warning(
                "Unlike other files, %s had no %s. If a column holds it, add --column %s=HEADER.",
                *(listing(lacking, 5), field, field),
            )
    if others := files[_ANNOUNCED:]:
        records = counted(sum(file.records for file in others), "record")
        log.info("And %s, %s", counted(len(others), "more file"), records)


def filled_in(files: Iterable[FileSummary]) -> Counter[str]:
    """How many of all the records have each column."""
    filled: Counter[str] = Counter()
    for file in files:
        filled.update(file.filled)
    return filled


def read_account_table(
    source: Any, columns: Mapping[str, str] = {}, strict: bool = False
) -> tuple[pl.DataFrame, FileSummary]:
    """The rows of a file, frame or list that is about accounts, such as their labels."""
    table, *others = listed([source])
    if others:
        raise UserkindError(f"{source} is {len(others) + 1} files. Name one.")
    records, summary = read_file(table, Manner(columns, "accounts", strict))
    summary.announce()
    return records.filter(is_kind("profile")), summary


def chosen_columns(columns: Mapping[str, str]) -> dict[str, str]:
    fields = {plain(field): field for field in TABLE_FIELDS}
    if unknown := [field for field in columns if plain(field) not in fields]:
        raise UserkindError(
            f'There is no field "{unknown[0]}". --column takes FIELD=HEADER, where FIELD is one '
            f"of: {listing(TABLE_FIELDS)}."
        )
    return {fields[plain(field)]: header for field, header in columns.items()}
