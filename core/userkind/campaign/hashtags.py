"""The leading hashtags of each type of account."""

import polars as pl

from userkind.campaign.roster import Typing, type_of
from userkind.campaign.shares import Figures
from userkind.readers.narrowing import BEFORE_HASHTAG

_LEADING = 10
_FEWEST_ACCOUNTS = 2  # one account's own tag is often its name
_HASHTAG = BEFORE_HASHTAG + r"\w*\p{L}\w*…?"


def hashtags_of(posts: pl.DataFrame) -> pl.Series:
    """Each post's hashtags, in lower case. A platform's own list is exact, and comes first."""
    listed = pl.col("hashtags").replace("", None).str.split(" ")
    typed = pl.col("written").str.extract_all(_HASHTAG)
    bare = pl.element().str.replace(r"^.?[#＃]", "").str.strip_chars_start().str.to_lowercase()
    tags = pl.coalesce(listed, typed).list.eval(bare.str.strip_chars_start("#＃"))
    return posts.select(tag=tags.list.filter(~pl.element().str.ends_with("…"))).to_series()


def leading_hashtags(done: pl.DataFrame, roster: pl.DataFrame, typing: Typing) -> Figures:
    """By the accounts that posted or reposted each, so that one busy account cannot lead."""
    used = done.select("account", hashtags_of(done).list.unique()).explode("tag").drop_nulls()

    def leading(target: str, kind: str) -> list[Figures]:
        members = roster[type_of(target)] == kind
        return (
            used.filter(members.gather(used["account"]))
            .group_by(hashtag="tag")
            .agg(accounts=pl.n_unique("account"), activity=pl.len())
            .filter(pl.col("accounts") >= _FEWEST_ACCOUNTS)
            .sort("accounts", "activity", "hashtag", descending=[True, True, False])
            .head(_LEADING)
            .with_columns(share=pl.col("accounts") / members.sum())
            .to_dicts()
        )

    return {
        target: {kind: leading(target, kind) for kind in typing.types(roster, target)}
        for target in typing.model.targets
    }
