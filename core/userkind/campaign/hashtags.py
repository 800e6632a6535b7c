"""The leading hashtags of each type of account."""

import polars as pl

from userkind.campaign.roster import Typing, type_of
from userkind.campaign.shares import Figures
from userkind.readers.narrowing import BEFORE_HASHTAG
from userkind.readers.records import is_kind

_LEADING = 10
_FEWEST_ACCOUNTS = 2  # one account's own tag is often its name
_HASHTAG = BEFORE_HASHTAG + r"\w*\p{L}\w*…?"


def _used(activity: pl.DataFrame) -> pl.DataFrame:
    """Each post's and repost's hashtags. A repost's own copy of the words may be cut short."""
    typed = pl.col("written").str.extract_all(_HASHTAG)
    tags = pl.concat_list(pl.col("hashtags").fill_null("").str.split(" "), typed.fill_null([]))
    bare = pl.col("tag").str.replace(r"^[^#＃]?[#＃]+", "").str.to_lowercase()
    activity = activity.with_row_index("row")
    rows = activity.select("row", "account", "kind", "id", "repost_of", tag=tags)
    rows = rows.explode("tag").with_columns(bare).filter(pl.col("tag").str.contains("^[^…]+$"))
    reposts = activity.filter(is_kind("repost")).select("row", "account", id="repost_of")
    passed_on = reposts.join(rows.select("id", "tag"), on="id")
    own = rows.filter(is_kind("post", "repost"))
    return pl.concat(part.select("row", "account", "tag") for part in (own, passed_on)).unique()


def leading_hashtags(activity: pl.DataFrame, roster: pl.DataFrame, typing: Typing) -> Figures:
    """By the accounts that posted or reposted each, so that one busy account cannot lead."""
    used = _used(activity)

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
