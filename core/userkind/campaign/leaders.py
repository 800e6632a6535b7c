"""The accounts at the top of a ranking: their make-up, and those of them that may be named."""

from collections.abc import Iterable

import polars as pl

from userkind.campaign.roster import MEASURES, type_of
from userkind.campaign.shares import Figures


def leaders(roster: pl.DataFrame, scores: pl.Series, size: int, targets: Iterable[str]) -> Figures:
    """The unnamed are only counted: a rank and a type together would give a well-known one away."""
    ranked = scores.to_frame("score").with_row_index("place").filter(pl.col("score") > 0)
    ranked = ranked.sort("score", descending=True, maintain_order=True).head(size)
    top = roster[ranked["place"]].with_columns(ranked["score"])
    types = {target: top[type_of(target)] for target in targets}
    return {
        "size": len(top),
        "least": round(top["score"][-1], 8) if len(top) else 0,
        "makeup": {
            t: dict(kinds.value_counts().sort(kinds.name).rows()) for t, kinds in types.items()
        },
        "named": [
            {
                "rank": place + 1,
                "name": name,
                "score": round(top["score"][place], 8),
                "types": {target: kinds[place] for target, kinds in types.items()},
            }
            for place, name in enumerate(top["name"])
            if name is not None
        ],
    }


def top_ten(roster: pl.DataFrame, targets: Iterable[str]) -> dict[str, Figures]:
    """For each count that the input tells, the `share` of it that ten accounts hold."""
    return {
        column.name: {"share": int(column.top_k(10).sum()) / total}
        | leaders(roster, column, 10, targets)
        for column in roster[list(MEASURES[1:])]
        if (total := int(column.sum()))
    }
