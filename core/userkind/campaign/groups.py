"""Parts of a campaign, or several campaigns, to compare side by side."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import PurePath

import polars as pl

from userkind.campaign.population import Population
from userkind.campaign.roster import with_gaps_filled
from userkind.errors import UserkindError
from userkind.fields import field_name, plain
from userkind.parts import KEY, whole
from userkind.readers import Dataset
from userkind.readers.records import KEPT, is_kind
from userkind.readers.summary import log

MAX_GROUPS, FEWEST = 12, 5
BLANK, REST = "(none)", "(others)"
_SHARED_FIELDS = (None, "platform", "verified", "location", "pronouns")
_IS_OWN = ~is_kind("original")


def groups_of(
    population: Population, by: str, name_individuals: bool
) -> Iterator[tuple[str, pl.DataFrame]]:
    """Each group's name and roster, largest first. An account that posted in two is in both."""
    if field_name(by) not in _SHARED_FIELDS and not name_individuals:
        raise UserkindError(
            f"--by {by} would show single accounts beside their types. Choose a column of groups, "
            "or add --name-individuals."
        )
    engine, parts = population.engine.under(by, name_individuals), population.parts
    of_posts = whole(engine.each("Finding the column", partial(_has_values, by), parts))
    paths = [file.path for file in population.archive.files]
    grouping = partial(_grouped, by, of_posts.to_series().any(), paths)
    own, originals, told = engine.several("Grouping", grouping, parts)
    brought = engine.look_up("Grouping what was reposted", originals, told)
    rows, spellings, sizes = engine.several("Sizing groups", _sized, own, originals, brought)
    names = _named(whole(spellings), whole(sizes), name_individuals)
    counts = whole(engine.each("Counting groups", partial(_counted, names), parts, rows))
    for name in dict.fromkeys([*names.values(), REST]):
        if len(members := counts.filter(group=name).sort("first")):
            roster = population.roster[population.places(members["first"])]
            yield name, with_gaps_filled(roster.with_columns(members.drop("group", "first")))


def _column(by: str, seen: pl.DataFrame) -> str | None:
    """The table's own column of that name, if there is one."""
    own = {plain(name): name for name in seen.columns if name.startswith(KEPT)}
    return own.get(plain(by), "lang" if plain(by) == "lang" else None)


def _has_values(by: str, part: Dataset) -> pl.DataFrame:
    seen = part.sightings()
    column = _column(by, seen)
    return pl.DataFrame([[bool(column and seen.filter(is_kind("post", "repost"))[column].count())]])


def _grouped(by: str, of_posts: bool, paths: Sequence[str], part: Dataset) -> list[pl.DataFrame]:
    """A sighting's group is its own row's value if posts have one, and else its account's.

    Gives the accounts' own sightings, the originals, and the group of each record.
    """
    seen = part.sightings()
    column = _column(by, seen)
    if plain(by) == "file" and not column:
        names = [PurePath(path).name for path in paths]
        values = pl.Series(names if len({*names}) == len(names) else paths).gather(seen["file"])
    elif column and of_posts:
        values = seen[column]
    else:
        held = part.langs if plain(by) == "lang" else pl.Series(part.columns[part.header(by)])
        values = held.cast(pl.String).gather(seen["account"])
    rows = seen.select("account", "post", "kind", pl.col("record").alias(KEY)).with_columns(
        group=values
    )
    own = rows.filter(_IS_OWN).with_columns(pl.col("group").first().over(KEY))
    originals = rows.filter(~_IS_OWN).drop_nulls("account").drop("group")
    return [own, originals, own.select(KEY, "group").unique(KEY).drop_nulls()]


def _sized(own: pl.DataFrame, originals: pl.DataFrame, brought: pl.DataFrame) -> list[pl.DataFrame]:
    """The sightings, how often each group is spelt each way, and how many accounts it has."""
    # An original goes where the repost that brought it does.
    rows = pl.concat([own, originals.join(brought, on=KEY, how="left")]).drop_nulls("account")
    rows = rows.filter(is_kind("post", "repost", "profile", "original"))
    # A profile that is listed beside an account's posts only describes it.
    spare = is_kind("profile") & pl.col("group").is_null() & (pl.len().over("account") > 1)
    spelling = pl.col("group").fill_null(BLANK)
    rows = rows.filter(~spare).with_columns(spelling=spelling, group=spelling.str.to_lowercase())
    return [
        rows.select("account", "post", "kind", "group"),
        rows.group_by("group", "spelling").len(),
        rows.filter(_IS_OWN).group_by("group").agg(size=pl.n_unique("account")),
    ]


def _named(spellings: pl.DataFrame, sizes: pl.DataFrame, name_individuals: bool) -> dict[str, str]:
    """The usual spelling of each group to show. A very small one may be one person's accounts."""
    spellings = spellings.group_by("group", "spelling").sum()
    usual = spellings.sort("len", "spelling", descending=[True, False]).unique(
        "group", keep="first"
    )
    groups = sizes.group_by("group").sum().join(usual, on="group")
    fewest = 1 if name_individuals else FEWEST
    kept = groups.filter(pl.col("size") >= fewest).sort(
        "size", "spelling", descending=[True, False]
    )
    if len(kept := kept.head(MAX_GROUPS)) < len(groups):
        log.info(
            "%s pools the groups of under %d accounts, and all past the %d largest.",
            *(REST, fewest, MAX_GROUPS),
        )
    return dict(kept.select("group", "spelling").rows())


def _counted(names: Mapping[str, str], part: Dataset, rows: pl.DataFrame) -> pl.DataFrame:
    """What each account did in each group that it is in."""
    group = pl.col("group").replace_strict(names, default=REST, return_dtype=pl.String)
    rows, found = rows.with_columns(group), []
    for name in dict.fromkeys([*names.values(), REST]):
        own = rows.filter(group=name)
        activity = part.activity.join(own, on=["account", "post"], how="semi", nulls_equal=True)
        counts = part.counts(activity).with_columns(part.firsts, group=pl.lit(name))
        found.append(counts[own.filter(_IS_OWN)["account"].unique()])
    return pl.concat(found)
