"""A report's figures as one long table, to filter or pivot in a spreadsheet."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import polars as pl

from userkind.campaign.roster import MEASURES
from userkind.campaign.shares import Figures

if TYPE_CHECKING:
    from userkind.campaign.reporting import Report

_KEYS = ("section", "group", "target", "type", "item", "measure")
Row = dict[str, Any]


def as_frame(report: Report) -> pl.DataFrame:
    rows = list(_shares(report.totals, report.targets, report.estimates))
    for name, group in report.groups["groups"].items() if report.groups else ():
        rows += [row | {"group": name} for row in _shares(**group)]
    rows += _rankings("top_ten", report.top_ten or {})
    rows += _rankings("network", report.network["top"] if report.network else {})
    rows += _by_type(report)
    told = [row | {"value": str(row["value"])} for row in rows if row["value"] is not None]
    return pl.DataFrame(told, schema=dict.fromkeys((*_KEYS, "value"), pl.String))


def _rows(section: str, values: Figures, **keys: str) -> Iterator[Row]:
    return ({"section": section, **keys, "measure": k, "value": v} for k, v in values.items())


def _shares(totals: Figures, targets: Figures, estimates: Figures) -> Iterator[Row]:
    yield from _rows("totals", totals)
    for target, types in targets.items():
        for kind, row in types.items():
            counts = {name: row[name] for name in MEASURES}
            parts = {"counts": counts, "shares": row["shares"], "medians": row["medians"]}
            for section, values in parts.items():
                yield from _rows(section, values, target=target, type=kind)
        audited = estimates[target]["audited"] or {"types": {}}
        parts = {"corrected": estimates[target]["corrected"], "audited": audited["types"]}
        for section, kinds in parts.items():
            for kind, values in kinds.items():
                yield from _rows(section, values, target=target, type=kind)


def _rankings(section: str, rankings: Figures) -> Iterator[Row]:
    for measure, top in rankings.items():
        yield from _rows(section, {measure: top.get("share")}, item="share")
        for target, makeup in top["makeup"].items():
            for kind, number in makeup.items():
                yield from _rows(
                    section, {measure: number}, target=target, type=kind, item="accounts"
                )
            for one in top["named"]:
                keys = {"target": target, "type": one["types"][target], "item": one["name"]}
                yield from _rows(f"{section}_named", {measure: one["score"]}, **keys)


def _by_type(report: Report) -> Iterator[Row]:
    for target, types in report.targets.items():
        for kind in types:
            keys = {"target": target, "type": kind}
            if timeline := report.timeline:
                series = timeline["targets"][target][kind]
                for step, start in enumerate(timeline["starts"]):
                    values = {name: counts[step] for name, counts in series.items()}
                    yield from _rows("timeline", values, item=start, **keys)
            for tag in report.hashtags[target][kind] if report.hashtags else ():
                values = {name: value for name, value in tag.items() if name != "hashtag"}
                yield from _rows("hashtags", values, item=tag["hashtag"], **keys)
            for tie, table in report.interactions[target].items() if report.interactions else ():
                for other, number in table[kind].items():
                    yield from _rows("interactions", {tie: number}, item=other, **keys)
