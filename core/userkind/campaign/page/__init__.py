"""A report as one HTML page, with no script and nothing to fetch."""

from __future__ import annotations

from pathlib import PurePath
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined

from userkind.campaign import prose
from userkind.campaign.page.charts import Charts
from userkind.campaign.roster import type_of
from userkind.campaign.ties import OUTSIDE
from userkind.readers.summary import counted

if TYPE_CHECKING:
    from userkind.campaign.reporting import Report

_CORE_ACCOUNTS, _CORE_EDGES = 120, 360


def as_html(report: Report, refresh: int | None = None) -> str:
    pages = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        extensions=["jinja2.ext.do"],
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {
        "count": lambda number: "–" if number is None else f"{number:,.1f}".removesuffix(".0"),
        "share": lambda share: "–" if share is None else f"{share:.1%}",
        "column": lambda rows, key: {name: row[key] for name, row in rows.items()},
        "spoken": prose.spoken,
        "counted": counted,
        "period": prose.period,
        "file_name": lambda path: PurePath(path).name,  # its folders are the user's own business
    }
    pages.globals |= {
        "report": report,
        "told": [name for name, total in report.totals.items() if total is not None],
        "roster_types": lambda target: report.roster[type_of(target)],
        "OUTSIDE": OUTSIDE,
    }
    return pages.get_template("page.html").render(
        charts={target: Charts(types) for target, types in report.targets.items()},
        core=report.graph.core(_CORE_ACCOUNTS, _CORE_EDGES) if report.network else None,
        caveats=list(prose.caveats(report)),
        refresh=refresh,
    )
