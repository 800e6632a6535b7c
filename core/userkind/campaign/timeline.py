"""Participation over time."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial
from math import ceil

import polars as pl

from userkind.campaign.population import Population
from userkind.campaign.roster import type_of
from userkind.campaign.shares import Figures
from userkind.parts import whole
from userkind.readers import Dataset
from userkind.readers.records import is_kind

# The finest unit that gives at most a hundred steps or so.
_UNITS = {"minute": ("1m", 0.08), "hour": ("1h", 4), "day": ("1d", 100), "week": ("1w", 730)}
_UNITS |= {"month": ("1mo", 3650), "year": ("1y", 1e7)}
_STRAYS = 0.01  # at either end


def timeline(population: Population) -> Figures:
    """For each step and type, the accounts that were active, and their posts and reposts.

    Some of these have a time.
    """
    days = whole(population.each("Finding the period", _days))
    kept = _without_strays(days.drop_nulls("day").sort("day"))
    first: datetime
    last: datetime
    first, last = kept.select(pl.min("first"), pl.max("last")).row(0)
    length = (last - first) / timedelta(days=1)
    if (kept["last"] == kept["day"]).all():  # the input has no times of day
        length = max(length, 100)
    unit, step = next((unit, step) for unit, (step, most) in _UNITS.items() if length <= most)
    ends = (pl.lit(end).dt.truncate(step) for end in (first, last))
    steps = pl.select(time=pl.datetime_range(next(ends), next(ends), step))
    typing, targets = population.typing, list(population.typing.model.targets)
    counts = whole(
        population.each("Counting over time", partial(_counts, targets, first, last, step))
    )

    def series(target: str, kind: str) -> dict[str, list[int]]:
        own = counts.filter(target=target, type=kind).drop("target", "type").group_by("time").sum()
        filled = steps.join(own, on="time", how="left", maintain_order="left").drop("time")
        return filled.fill_null(0).to_dict(as_series=False)

    return {
        "unit": unit,
        "first": first.isoformat(),
        "last": last.isoformat(),
        "left_out": int(days["len"].sum()) - int(kept["len"].sum()),
        "starts": [start.isoformat() for start in steps["time"]],
        "end": steps["time"].dt.offset_by(step)[-1].isoformat(),
        "targets": {
            target: {kind: series(target, kind) for kind in typing.types(population.roster, target)}
            for target in targets
        },
    }


def _done(part: Dataset) -> pl.DataFrame:
    return part.activity.select("account", "time", "kind").filter(is_kind("post", "repost"))


def _days(part: Dataset, _: pl.DataFrame) -> pl.DataFrame:
    by_day = _done(part).group_by(day=pl.col("time").dt.truncate("1d"))
    return by_day.agg(pl.len().cast(pl.Int64), first=pl.min("time"), last=pl.max("time"))


def _without_strays(days: pl.DataFrame) -> pl.DataFrame:
    """A few posts that claim a far-off date would squeeze all the others into one step."""
    total = int(days["len"].sum())
    strays = min(ceil(total * _STRAYS), total // 20)
    so_far = days["len"].cum_sum()
    early, late = (days["day"][so_far.search_sorted(n)] for n in (strays + 1, total - strays))
    margin = min(max((late - early) * 10, timedelta(days=90)), timedelta(days=365_000))
    return days.filter(early - pl.col("day") <= margin, pl.col("day") - late <= margin)


def _counts(
    targets: Sequence[str],
    first: datetime,
    last: datetime,
    step: str,
    part: Dataset,
    roster: pl.DataFrame,
) -> pl.DataFrame:
    done = _done(part).filter(pl.col("time").is_between(first, last))
    return pl.concat(
        done.with_columns(target=pl.lit(name), type=roster[type_of(name)].gather(done["account"]))
        .group_by("target", "type", pl.col("time").dt.truncate(step))
        .agg(accounts=pl.n_unique("account").cast(pl.Int64), activity=pl.len().cast(pl.Int64))
        for name in targets
    )
