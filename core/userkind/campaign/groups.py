"""Parts of a campaign, or several campaigns, to compare side by side."""

from collections.abc import Iterator
from pathlib import PurePath

import polars as pl

from userkind.errors import UserkindError
from userkind.fields import field_name, plain
from userkind.readers import Dataset
from userkind.readers.records import KEPT, is_kind
from userkind.readers.summary import log

MAX_GROUPS, FEWEST = 12, 5
BLANK, REST = "(none)", "(others)"
_SHARED_FIELDS = (None, "platform", "verified", "location", "pronouns")


def groups_of(
    data: Dataset, roster: pl.DataFrame, by: str, name_individuals: bool
) -> Iterator[tuple[str, pl.DataFrame]]:
    """Each group's name and roster, largest first. An account that posted in two is in both."""
    if field_name(by) not in _SHARED_FIELDS and not name_individuals:
        raise UserkindError(
            f"--by {by} would show single accounts beside their types. Choose a column of groups, "
            "or add --name-individuals."
        )
    rows = _pooled(_spelt_alike(_grouped(data, by)), name_individuals)
    for (name,), own in rows.group_by("group", maintain_order=True):
        activity = data.activity.join(own, on=["account", "post"], how="semi", nulls_equal=True)
        members = own.filter(~is_kind("original"))["account"].unique().sort()
        yield str(name), roster.with_columns(data.counts(activity))[members]


def _grouped(data: Dataset, by: str) -> pl.DataFrame:
    """Each sighting's `group`: its own row's value if posts have one, and else its account's."""
    seen = data.sightings.collect()
    own = {plain(name): name for name in seen.columns if name.startswith(KEPT)}
    if plain(by) == "file" and "file" not in own:
        paths = [file.path for file in data.files]
        names = [PurePath(path).name for path in paths]
        values = pl.Series(names if len({*names}) == len(names) else paths).gather(seen["file"])
    elif (column := own.get(plain(by), "lang" if plain(by) == "lang" else None)) and seen.filter(
        is_kind("post", "repost")
    )[column].count():
        values = seen[column]
    else:
        held = data.langs if plain(by) == "lang" else pl.Series(data.columns[data.header(by)])
        values = held.cast(pl.String).gather(seen["account"])
    # An original goes where the repost that brought it does.
    group = pl.col("group").filter(~is_kind("original")).first().over("record")
    rows = seen.with_columns(group=values).with_columns(group).drop_nulls("account")
    rows = rows.filter(is_kind("post", "repost", "profile", "original"))
    # A profile that is listed beside an account's posts only describes it.
    spare = is_kind("profile") & pl.col("group").is_null() & (pl.len().over("account") > 1)
    return rows.filter(~spare).select("account", "post", "kind", "group")


def _spelt_alike(rows: pl.DataFrame) -> pl.DataFrame:
    group = pl.col("group").fill_null(BLANK)
    return rows.with_columns(group.mode().sort().first().over(group.str.to_lowercase()))


def _pooled(rows: pl.DataFrame, name_individuals: bool) -> pl.DataFrame:
    """A very small group may be one person's accounts, under their name."""
    members = pl.col("account").filter(~is_kind("original")).n_unique()
    sizes = rows.group_by("group").agg(size=members).sort("size", "group", descending=[True, False])
    fewest = 1 if name_individuals else FEWEST
    kept = sizes.filter(pl.col("size") >= fewest)["group"].head(MAX_GROUPS)
    if len(kept) < len(sizes):
        log.info(
            "%s pools the groups of under %d accounts, and all past the %d largest.",
            REST,
            fewest,
            MAX_GROUPS,
        )
    order = pl.Enum(list(dict.fromkeys([*kept, REST])))
    group = pl.col("group").cast(order, strict=False).fill_null(REST)
    return rows.with_columns(group).sort("group")
