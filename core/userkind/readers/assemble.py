"""From records to one row for each account, and one for each post or repost."""

from dataclasses import dataclass

import polars as pl

from userkind.fields import COUNT_FIELDS, TEXT_FIELDS
from userkind.parts import Part
from userkind.readers.identity import LOWER_HANDLE, account_key, post_key
from userkind.readers.numbering import met_again
from userkind.readers.records import ADDRESSED, KEPT, LISTS, RECEIVED, is_kind

FIRST = "first"  # the `order` of the record that brought an account in
_POST = ("time", "lang", "words", "written", "author", *ADDRESSED, "repost_of", *LISTS)


@dataclass
class Assembly:
    """The accounts in order, and what they did.

    `activity` has a row for each post, repost and reposted original. Its `account` is a position
    in `accounts`, or null for an original whose author is not among them. `sightings` has the rows
    that these came from, each with its `file` and a table's own columns.
    """

    accounts: Part[pl.DataFrame]
    activity: Part[pl.DataFrame]
    sightings: Part[pl.DataFrame]


def assemble(records: pl.DataFrame) -> list[pl.DataFrame]:
    """An `Assembly`'s tables, and then counts: of accounts, of posts or reposts, and `met_again`.

    `records` are all those of some accounts, in the order that they were read.
    """
    again = met_again(records.select("platform", "id", "handle"))
    records = records.with_columns(
        account=account_key(),
        post=post_key(),
        written="text",
        author=pl.coalesce(LOWER_HANDLE, "id"),
        seen=pl.coalesce("collected", "time"),
    )
    if (records["kind"] == "deletion").any():
        deleted = is_kind("deletion")
        closed = (deleted & pl.col("post_id").is_null()).any().over("account")
        records = records.filter(~deleted.any().over("account", "post") & ~closed)
    members = records.select("account", "kind", "chosen", pl.col("order").alias(FIRST))
    members = members.filter("chosen", is_kind("post", "repost", "profile"))
    members = members.select("account", FIRST).unique("account", keep="first", maintain_order=True)
    activity = _activity(records)
    accounts = members.join(_profiles(records), on="account", maintain_order="left").join(
        _latest(activity, records), on="account", how="left", maintain_order="left"
    )
    places = members.select("account").with_row_index("place")

    def placed(rows: pl.DataFrame) -> pl.DataFrame:
        found = rows.select("account").join(places, on="account", how="left", maintain_order="left")
        return rows.with_columns(account=found["place"])

    wanted = ("account", "post", "kind", "record", "file", "lang", "chosen")
    seen = records.select(*wanted, pl.col(rf"^\{KEPT}.*$")).filter("chosen")
    done = activity.select(is_kind("post", "repost").sum()).item()
    return [
        accounts.drop("account"),
        placed(activity).rename({"words": "text"}),
        placed(seen),
        pl.DataFrame({"accounts": len(accounts), "done": done}).hstack(again),
    ]


def _profiles(records: pl.DataFrame) -> pl.DataFrame:
    """Each field from the newest record that tells it."""
    fields = [*TEXT_FIELDS, "verified", *COUNT_FIELDS]
    fields += [name for name in records.columns if name.startswith(KEPT)]
    # A listed profile is no older than the posts beside it, unless its file says so.
    listed = is_kind("profile") & pl.col("seen").is_null()
    told = records.select(
        "account", "seen", *map(pl.selectors.by_name, fields), listed.alias("listed")
    )
    if told["account"].n_unique() < len(told):
        oldest_first = told.sort("listed", "seen", maintain_order=True).drop("listed", "seen")
        told = oldest_first.group_by("account").agg(pl.all().last(ignore_nulls=True))
    return told.drop("listed", "seen", strict=False).with_columns(
        pl.col(TEXT_FIELDS).replace("", None)
    )


def _activity(records: pl.DataFrame) -> pl.DataFrame:
    """Each post once, newest first, with the counts of its latest snapshot."""
    rows = records.filter(is_kind("post", "repost", "original", "context")).select(
        *("account", "post", "kind", "chosen", "order", "seen", "post_id", *_POST),
        *(pl.when(~is_kind("repost")).then(name) for name in RECEIVED),
    )
    if rows.n_unique(["account", "post"]) < len(rows):
        # A post that the file holds stays a post when a repost of it is there too.
        role = pl.col("kind").filter(pl.col("chosen") & ~is_kind("context"))
        rows = (
            rows.sort("seen", *RECEIVED, maintain_order=True)
            .group_by("account", "post")
            .agg(
                pl.col("post_id", *_POST, *RECEIVED).last(ignore_nulls=True),
                pl.col("order").min(),
                chosen=role.len() > 0,
                kind=pl.coalesce(role.filter(role != "original").first(), pl.lit("original")),
            )
        )
    rows = rows.filter(pl.col("chosen") & ~is_kind("context"))
    newest_first = rows.sort("time", "order", descending=[True, False], nulls_last=True)
    return newest_first.select("account", "post", "kind", *_POST, *RECEIVED, id="post_id")


def _latest(activity: pl.DataFrame, records: pl.DataFrame) -> pl.DataFrame:
    """Each account's newest own words, and the language that it mostly writes in."""
    columns = ("account", "words", "lang")
    listed = records.select(*columns, "kind", "seen").filter(is_kind("profile"))
    in_profiles = listed.sort("seen", maintain_order=True).reverse()
    own = pl.concat([activity.filter(is_kind("post")).select(columns), in_profiles.select(columns)])
    texts = own.drop_nulls("words").unique("account", keep="first").select("account", text="words")
    langs = (
        own.drop_nulls("lang")
        .group_by("account", "lang", maintain_order=True)
        .len()
        .sort("len", descending=True, maintain_order=True)
        .unique("account", keep="first")
    )
    return texts.join(langs.drop("len"), on="account", how="full", coalesce=True)
