"""Ids that only number a table's rows, and so would merge two accounts or count one twice."""

from collections.abc import Sequence

import polars as pl

from userkind.errors import UserkindError, listing
from userkind.parts import KEY, Engine, Frames, whole
from userkind.readers.identity import LOWER_HANDLE
from userkind.readers.summary import FileSummary

MAY_NUMBER_A_ROW = pl.col("id").str.contains(r"^\d{1,6}$")
LONG_IDS = "ids that number no row"  # as `FileSummary.filled` counts records


def met_again(named: pl.DataFrame) -> pl.DataFrame:
    """Of the ids that may be row numbers: how many come `again`, and with an `other` handle."""
    short = named.filter(MAY_NUMBER_A_ROW, pl.col("handle").is_not_null())
    each = short.group_by("platform", "id").agg(again=pl.len(), other=LOWER_HANDLE.n_unique())
    return each.select((pl.col("again", "other") > 1).sum())


def check_numbering(again: int, other: int, where: str) -> None:
    """Some accounts change their handles, but not most."""
    if other > max(1, again / 2):
        raise UserkindError(
            f"In {where}, {other:,} ids each stand for different handles. "
            "If a column of ids has slipped, or only numbers the rows, delete it or rename it."
        )


def check_doubles(engine: Engine, accounts: Frames, files: Sequence[FileSummary]) -> None:
    """Refuse a table of short ids alone, if its handles have long ones in another file."""
    tables = [file for file in files if not file.readers and file.filled.get("id")]
    numbered = [file.path for file in tables if not file.filled[LONG_IDS]]
    if not (numbered and any(file.filled[LONG_IDS] for file in files)):
        return
    short, long = engine.several("Listing short ids", _by_length, accounts)
    owners = engine.look_up("Finding their long ids", short, long)
    doubles = whole(engine.each("Checking short ids", _doubles, short, owners))
    if handles := doubles[KEY].unique().sort().to_list():
        raise UserkindError(
            f"The ids in {listing(numbered, 5)} differ from those that another file has for "
            f"{listing(handles, 5)}. If that column only numbers the rows, delete it or rename it."
        )


def _by_length(accounts: pl.DataFrame) -> list[pl.DataFrame]:
    named = accounts.select("platform", "id", LOWER_HANDLE.alias(KEY)).drop_nulls(KEY)
    return [named.filter(MAY_NUMBER_A_ROW), named.filter(~MAY_NUMBER_A_ROW)]


def _doubles(short: pl.DataFrame, long: pl.DataFrame) -> pl.DataFrame:
    may_be_one = (pl.col("platform") == pl.col("platform_right")).fill_null(True)
    return short.join(long, on=KEY).filter(may_be_one).select(KEY)
