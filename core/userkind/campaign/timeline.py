"""Participation over time."""

from datetime import datetime, timedelta
from math import ceil

import polars as pl

from userkind.campaign.roster import Typing, type_of
from userkind.campaign.shares import Figures

# The finest unit that gives at most a hundred steps or so.
_UNITS = {"minute": ("1m", 0.08), "hour": ("1h", 4), "day": ("1d", 100), "week": ("1w", 730)}
_UNITS |= {"month": ("1mo", 3650), "year": ("1y", 1e7)}
_STRAYS = 0.01  # at either end


def timeline(done: pl.DataFrame, roster: pl.DataFrame, typing: Typing) -> Figures:
    """For each step and type, the accounts that were active, and their posts and reposts.

    `done` are the posts and reposts, some of which have a time.
    """
    dated = _without_strays(done.drop_nulls("time"))
    first: datetime
    last: datetime
    first, last = dated.select(pl.min("time"), last=pl.max("time")).row(0)
    days = (last - first) / timedelta(days=1)
    if (dated["time"] == dated["time"].dt.truncate("1d")).all():  # the input has no times of day
        days = max(days, 100)
    unit, step = next((unit, step) for unit, (step, most) in _UNITS.items() if days <= most)
    dated = dated.with_columns(pl.col("time").dt.truncate(step))
    steps = dated.select(time=pl.datetime_range(pl.min("time"), pl.max("time"), step))

    def series(target: str, kind: str) -> dict[str, list[int]]:
        own = dated.filter(roster[type_of(target)].gather(dated["account"]) == kind)
        counts = own.group_by("time").agg(accounts=pl.n_unique("account"), activity=pl.len())
        filled = steps.join(counts, on="time", how="left", maintain_order="left").drop("time")
        return filled.fill_null(0).to_dict(as_series=False)

    return {
        "unit": unit,
        "first": first.isoformat(),
        "last": last.isoformat(),
        "left_out": len(done) - len(dated),
        "starts": [start.isoformat() for start in steps["time"]],
        "end": steps["time"].dt.offset_by(step)[-1].isoformat(),
        "targets": {
            target: {kind: series(target, kind) for kind in typing.types(roster, target)}
            for target in typing.model.targets
        },
    }


def _without_strays(dated: pl.DataFrame) -> pl.DataFrame:
    """A few posts that claim a far-off date would squeeze all the others into one step."""
    time, strays = pl.col("time"), min(ceil(len(dated) * _STRAYS), len(dated) // 20)
    early, late = time.sort().get(strays), time.sort().get(-1 - strays)
    margin = pl.max_horizontal((late - early) * 10, timedelta(days=90))
    return dated.filter(time.is_between(early - margin, late + margin))
