"""Who mentions, replies to and reposts whom."""

from dataclasses import dataclass

import polars as pl

from userkind.campaign.roster import Typing, type_of
from userkind.campaign.shares import Figures
from userkind.mentions import MENTION
from userkind.readers import Dataset
from userkind.readers.history import names_mentioned
from userkind.readers.identity import LOWER_HANDLE
from userkind.readers.records import is_kind

KINDS = ("mentions", "replies", "reposts")
OUTSIDE = "(outside)"  # the type of those who are addressed, but are not among the accounts


@dataclass(frozen=True)
class Ties:
    """Each tie's `source`, `target` and `kind`. The `outsiders` are numbered after the accounts."""

    frame: pl.DataFrame
    outsiders: pl.Series


def ties_of(data: Dataset) -> Ties:
    """A post ties its author once to each other account that it addresses."""
    named = _addressed(data.activity)
    accounts = (
        data.to_polars().select("id", "platform", handle=LOWER_HANDLE).with_row_index("target")
    )
    named = named.with_columns(accounts["platform"].gather(named["source"]))
    known = pl.concat(
        accounts.select("target", theirs="platform", name=pl.col(key).str.to_lowercase())
        for key in ("id", "handle")
    )
    matches = (
        named.select("platform", "name")
        .unique()
        .join(known.unique(), on="name")
        .filter((pl.col("platform") == pl.col("theirs")).fill_null(True))
        .unique(["platform", "name"], keep="none")  # a handle that several ids have had
        .drop("theirs")
    )
    ties = named.join(
        matches, on=["platform", "name"], how="left", nulls_equal=True, maintain_order="left"
    ).with_columns(target=pl.coalesce("author", "target"))
    outsiders = ties.filter(pl.col("target").is_null())["name"].unique(maintain_order=True)
    number = pl.col("name").replace_strict(
        outsiders, range(len(data), len(data) + len(outsiders)), default=None, return_dtype=pl.Int64
    )
    ties = ties.with_columns(
        target=pl.coalesce("target", number), source=pl.col("source").cast(int)
    )
    ties = ties.unique(["row", "target"], keep="first", maintain_order=True)
    return Ties(
        ties.filter(pl.col("source") != pl.col("target"))[["source", "target", "kind"]], outsiders
    )


def _addressed(activity: pl.DataFrame) -> pl.DataFrame:
    """Each `name` that a row addresses, with the `author`'s place if the input holds the post."""
    done = activity.with_row_index("row").filter(is_kind("post", "repost"))
    written, is_post = pl.col("written"), is_kind("post")
    mentions = names_mentioned(pl.col("text"))
    is_reply = pl.col("reply_to").is_not_null() | written.str.starts_with("@")
    opening = written.str.extract(f"^(?:RT)?{MENTION}")
    posts = activity.select("id", author="account", by="author").unique("id", keep="first")

    def tied(kind: str, rows: pl.Expr, post: str, otherwise: pl.Expr) -> pl.DataFrame:
        owner = pl.col(post).str.extract("^at://([^/]+)")  # Bluesky's addresses name the author
        found = done.filter(rows).drop("author")
        found = found.join(posts, left_on=post, right_on="id", how="left", maintain_order="left")
        name = pl.coalesce(owner, "by", otherwise)
        return found.select("row", "account", "author", name=name, kind=pl.lit(kind))

    listed = done.filter(is_post).select("row", "account", name=mentions, kind=pl.lit("mentions"))
    quoted = written.str.extract(f"[QR]T{MENTION}")
    parts = [  # what comes first wins, so a reply is not a mention as well
        tied("reposts", ~is_post, "repost_of", opening),
        tied("replies", is_post & is_reply, "reply_to", pl.coalesce("replied_author", opening)),
        tied("mentions", is_post, "quote_of", pl.coalesce("quoted_author", quoted)),
        listed.explode("name"),
    ]
    found = pl.concat(parts, how="diagonal").rename({"account": "source"})
    someone = pl.col("name").is_not_null() | pl.col("author").is_not_null()
    return found.filter(someone).with_columns(pl.col("name").str.to_lowercase())


def interactions(ties: Ties, roster: pl.DataFrame, typing: Typing) -> Figures:
    """For each target and kind of tie, how many go from each type to each."""
    found: Figures = {}
    for target in typing.model.targets:
        kinds = typing.types(roster, target)
        types = roster[type_of(target)].extend_constant(OUTSIDE, len(ties.outsiders))
        typed = ties.frame.with_columns(
            types.gather(ties.frame[end]).alias(end) for end in ("source", "target")
        )
        counts = {row[:3]: row[3] for row in typed.group_by(typed.columns).len().rows()}
        found[target] = {
            tie: {a: {b: counts.get((a, b, tie), 0) for b in (*kinds, OUTSIDE)} for a in kinds}
            for tie in KINDS
            if tie in typed["kind"]
        }
    return found
