"""What each account did, gathered from the activity: its timeline, and whom it mentions."""

import polars as pl

from userkind.accounts import Post
from userkind.mentions import CUT_SHORT, MENTION, NAME
from userkind.parts import KEY
from userkind.readers.records import LISTS, is_kind


def timelines(activity: pl.DataFrame, accounts: int, limit: int) -> list[list[Post] | None]:
    """Each account's newest own posts."""
    own = activity.filter(is_kind("post"), pl.col("text").is_not_null())
    newest = own.filter(pl.int_range(pl.len()).over("account") < limit).with_columns(
        pl.col(LISTS).fill_null("").str.extract_all(r"\S+")
    )
    posts: list[list[Post]] = [[] for _ in range(accounts)]
    for row in newest.drop("post", "kind", "repost_of", "written", "author").iter_rows(named=True):
        posts[row.pop("account")].append(Post(**row))
    return [written or None for written in posts]


def names_mentioned(text: pl.Expr) -> pl.Expr:
    """The handles or ids in a post's own list of mentions, or else in its text."""
    listed = pl.col("mentions").replace("", None).str.extract_all(NAME)
    typed = text.str.replace(CUT_SHORT, "").str.extract_all(MENTION)
    return pl.coalesce(listed, typed.list.eval(pl.element().str.extract(MENTION)))


def authors_asked_and_told(activity: pl.DataFrame) -> list[pl.DataFrame]:
    """The posts that are reposted here, and the author of each post that is here."""
    return [
        activity.select(pl.col("repost_of").alias(KEY)),
        activity.select(pl.col("id").alias(KEY), name="author"),
    ]


def mentioned(activity: pl.DataFrame, authors: pl.DataFrame, accounts: int) -> list[list[str]]:
    """The lower-case handles, or else the ids, of those whom each account mentions or reposts."""
    done = activity.filter(is_kind("post", "repost"))
    mentions = done.select("account", name=names_mentioned(pl.col("written"))).explode("name")
    reposts = done.select("account", pl.col("repost_of").alias(KEY)).join(authors, on=KEY)
    pairs = pl.concat([mentions, reposts.drop(KEY)]).drop_nulls()
    names: list[list[str]] = [[] for _ in range(accounts)]
    for account, own in pairs.group_by("account").agg(pl.col("name").str.to_lowercase()).rows():
        names[account] = own
    return names
