"""The leading hashtags of each type of account."""

from collections.abc import Sequence
from functools import partial

import polars as pl

from userkind.campaign.population import Population
from userkind.campaign.roster import type_of
from userkind.campaign.shares import Figures
from userkind.parts import KEY, part_of, whole
from userkind.readers import Dataset
from userkind.readers.narrowing import BEFORE_HASHTAG
from userkind.readers.records import is_kind

_LEADING = 10
_FEWEST_ACCOUNTS = 2  # one account's own tag is often its name
_HASHTAG = BEFORE_HASHTAG + r"\w*\p{L}\w*…?"
_WHOSE = ("target", "type")


def leading_hashtags(population: Population) -> Figures:
    """By the accounts that posted or reposted each, so that one busy account cannot lead."""
    engine, roster, typing = population.engine, population.roster, population.typing
    own, reposts, told = engine.several("Finding hashtags", _written, population.parts)
    reposted = engine.look_up("Finding reposted hashtags", reposts, told)
    counting = partial(_counted, list(typing.model.targets), len(own))
    by_tag = engine.shuffled(
        "Counting hashtags", counting, len(own), population.rosters, own, reposts, reposted
    )
    best = _leading(whole(engine.each("Ranking hashtags", _leading, by_tag)))

    def leading(target: str, kind: str) -> list[Figures]:
        share = pl.col("accounts") / (roster[type_of(target)] == kind).sum()
        return (
            best.filter(target=target, type=kind).drop(_WHOSE).with_columns(share=share).to_dicts()
        )

    return {
        target: {kind: leading(target, kind) for kind in typing.types(roster, target)}
        for target in typing.model.targets
    }


def _written(part: Dataset) -> list[pl.DataFrame]:
    """The accounts' own tags; their reposts, whose words may be cut short; and each post's tags."""
    typed = pl.col("written").str.extract_all(_HASHTAG)
    tags = pl.concat_list(pl.col("hashtags").fill_null("").str.split(" "), typed.fill_null([]))
    bare = pl.col("tag").str.replace(r"^[^#＃]?[#＃]+", "").str.to_lowercase()
    activity = part.activity.with_row_index("row")
    rows = activity.select("row", "account", "kind", "id", tag=tags).explode("tag")
    rows = rows.with_columns(bare).filter(pl.col("tag").str.contains("^[^…]+$"))
    rows = rows.unique(["row", "tag"])
    return [
        rows.filter(is_kind("post", "repost")).select("row", "account", "tag"),
        activity.filter(is_kind("repost")).select("row", "account", pl.col("repost_of").alias(KEY)),
        rows.select(pl.col("id").alias(KEY), "tag"),
    ]


def _counted(
    targets: Sequence[str],
    parts: int,
    roster: pl.DataFrame,
    own: pl.DataFrame,
    reposts: pl.DataFrame,
    reposted: pl.DataFrame,
) -> pl.DataFrame:
    used = pl.concat([own, reposts.join(reposted, on=KEY).drop(KEY)]).unique()
    return pl.concat(
        used.with_columns(target=pl.lit(name), type=roster[type_of(name)].gather(used["account"]))
        .group_by(*_WHOSE, hashtag="tag")
        .agg(accounts=pl.n_unique("account").cast(pl.Int64), activity=pl.len().cast(pl.Int64))
        for name in targets
    ).with_columns(part_of(pl.col("hashtag"), parts))


def _leading(counts: pl.DataFrame) -> pl.DataFrame:
    return (
        counts.group_by(*_WHOSE, "hashtag")
        .sum()
        .filter(pl.col("accounts") >= _FEWEST_ACCOUNTS)
        .sort("accounts", "activity", "hashtag", descending=[True, True, False])
        .group_by(_WHOSE, maintain_order=True)
        .head(_LEADING)
    )
