"""Who mentions, replies to and reposts whom."""

from dataclasses import dataclass

import polars as pl

from userkind.campaign.population import Population
from userkind.campaign.roster import Typing, type_of
from userkind.campaign.shares import Figures
from userkind.mentions import MENTION
from userkind.parts import KEY
from userkind.readers import Dataset
from userkind.readers.history import names_mentioned
from userkind.readers.records import is_kind

KINDS = ("mentions", "replies", "reposts")
OUTSIDE = "(outside)"  # the type of those who are addressed, but are not among the accounts


@dataclass(frozen=True)
class Ties:
    """In order, each `source` and `target`, with how many ties of each of `KINDS` they have.

    The `outsiders` are numbered after the accounts.
    """

    edges: pl.DataFrame
    outsiders: pl.Series


def ties_of(population: Population) -> Ties:
    """A post ties its author once to each other account that it addresses."""
    engine, parts = population.engine, population.parts
    cited, posts, accounts = engine.several("Listing posts", _listed, parts)
    authors = engine.look_up("Finding who is addressed", cited, posts)
    addressed = engine.each("Listing ties", _addressed, parts, authors)
    owners = engine.look_up("Finding their accounts", addressed, accounts)
    counted = engine.each("Counting ties", _edges, addressed, owners)
    outsiders = pl.concat(part()["outsider"].drop_nulls() for part in counted).unique().sort()

    def placed(edges: pl.DataFrame) -> pl.DataFrame:
        """Part by part, so that only the numbers are ever held whole."""
        outside = outsiders.search_sorted(edges["outsider"]).cast(pl.Int64) + len(population.roster)
        target = population.places(edges["target"]).zip_with(edges["outsider"].is_null(), outside)
        ends = population.places(edges["source"]), target
        return edges.select(*(end.cast(pl.Int32) for end in ends), *KINDS)

    return Ties(pl.concat(placed(part()) for part in counted).sort("source", "target"), outsiders)


def _listed(part: Dataset) -> list[pl.DataFrame]:
    """The posts that a part refers to, the posts that it holds, and its accounts by each name."""
    activity, accounts = part.activity, part.to_polars()
    cited = pl.concat(
        [activity[name].drop_nulls() for name in ("repost_of", "reply_to", "quote_of")]
    )
    author = part.firsts.gather(activity["account"])
    names = (pl.col(name).str.to_lowercase().alias(KEY) for name in ("id", "handle"))
    return [
        cited.to_frame(KEY),
        activity.select(pl.col("id").alias(KEY), by="author").with_columns(author=author),
        pl.concat(accounts.select(name, theirs="platform", target=part.firsts) for name in names),
    ]


def _addressed(part: Dataset, posts: pl.DataFrame) -> pl.DataFrame:
    """Each name that a row addresses as `KEY`, with the `author` if the input holds the post."""
    done = part.activity.with_row_index("row").filter(is_kind("post", "repost")).drop("author")
    written, is_post = pl.col("written"), is_kind("post")
    mentions = names_mentioned(pl.col("text"))
    is_reply = pl.col("reply_to").is_not_null() | written.str.starts_with("@")
    opening = written.str.extract(f"^(?:RT)?{MENTION}")
    posts = posts.sort("author", "by", nulls_last=True).unique(KEY, keep="first")

    def tied(kind: str, rows: pl.Expr, post: str, otherwise: pl.Expr) -> pl.DataFrame:
        owner = pl.col(post).str.extract("^at://([^/]+)")  # Bluesky's addresses name the author
        found = done.filter(rows).select("row", "account", post, owner=owner, otherwise=otherwise)
        found = found.join(posts, left_on=post, right_on=KEY, how="left", maintain_order="left")
        name = pl.coalesce("owner", "by", "otherwise")
        return found.select("row", "account", "author", name=name, kind=pl.lit(kind))

    listed = done.filter(is_post).select("row", "account", name=mentions, kind=pl.lit("mentions"))
    quoted = written.str.extract(f"[QR]T{MENTION}")
    kinds = [  # what comes first wins, so a reply is not a mention as well
        tied("reposts", ~is_post, "repost_of", opening),
        tied("replies", is_post & is_reply, "reply_to", pl.coalesce("replied_author", opening)),
        tied("mentions", is_post, "quote_of", pl.coalesce("quoted_author", quoted)),
        listed.explode("name"),
    ]
    someone = pl.col("name").is_not_null() | pl.col("author").is_not_null()
    found = pl.concat(kinds, how="diagonal").filter(someone)
    return found.select(
        "row", "author", "kind", pl.col("name").str.to_lowercase().alias(KEY)
    ).with_columns(
        source=part.firsts.gather(found["account"]),
        platform=part.to_polars()["platform"].gather(found["account"]),
    )


def _edges(addressed: pl.DataFrame, owners: pl.DataFrame) -> pl.DataFrame:
    names = ["platform", KEY]
    matches = (
        addressed.select(names)
        .unique()
        .join(owners.unique(), on=KEY)
        .filter((pl.col("platform") == pl.col("theirs")).fill_null(True))
        .unique(names, keep="none")  # a handle that several ids have had
    )
    target = pl.coalesce("author", "target")
    return (
        addressed.join(matches, on=names, how="left", nulls_equal=True, maintain_order="left")
        .with_columns(target=target, outsider=pl.when(target.is_null()).then(KEY))
        .unique(["row", "target", "outsider"], keep="first")
        .filter(pl.col("source").ne_missing(pl.col("target")))
        .group_by("source", "target", "outsider")
        .agg((pl.col("kind") == kind).sum().alias(kind) for kind in KINDS)
    )


def interactions(ties: Ties, roster: pl.DataFrame, typing: Typing) -> Figures:
    """For each target and kind of tie, how many go from each type to each."""
    found: Figures = {}
    for target in typing.model.targets:
        kinds = typing.types(roster, target)
        types = roster[type_of(target)].extend_constant(OUTSIDE, len(ties.outsiders))
        types = types.cast(pl.Enum(sorted({*kinds, OUTSIDE})))
        ends = (types.gather(ties.edges[end]).alias(end) for end in ("source", "target"))
        sums = ties.edges.with_columns(ends).group_by("source", "target").sum()
        for tie in (tie for tie in KINDS if sums[tie].sum()):
            counts = {(a, b): count for a, b, count in sums.select("source", "target", tie).rows()}
            found.setdefault(target, {})[tie] = {
                a: {b: counts.get((a, b), 0) for b in (*kinds, OUTSIDE)} for a in kinds
            }
    return found
