"""The page's charts, as SVG. Each is narrow enough to read on a phone; a wide page shows two."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import wraps
from typing import Any, Concatenate, ParamSpec

import matplotlib
import networkx as nx
import numpy as np
import polars as pl
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from userkind.campaign.shares import Figures
from userkind.inference.manifest import UNKNOWN

P = ParamSpec("P")

# Okabe and Ito's colours, which readers with any common colour blindness tell apart.
_COLOURS = ("#E69F00", "#009E73", "#0072B2", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442")
_DARK = ("#0072B2", "#009E73", "#D55E00")
_GREY, _INK = "#B4B8BD", "#1C2126"
_WIDTH = 4.8  # inches
_STYLE: dict[Any, Any] = {
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "axes.spines.left"), False),
    **dict.fromkeys(("text.color", "xtick.labelcolor", "ytick.labelcolor"), _INK),
    **dict.fromkeys(("axes.edgecolor", "xtick.color"), _GREY),
    "ytick.left": False,
    "grid.color": "#E6E8EB",
    "axes.axisbelow": True,
    "font.size": 11,
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "text.parse_math": False,  # users' text stays text
    "svg.fonttype": "none",
    "svg.hashsalt": "userkind",
}


def _chart(
    draw: Callable[Concatenate[Charts, Axes, P], float],
) -> Callable[Concatenate[Charts, P], Markup]:
    """Turns a method that draws on axes, and returns their height, into one that gives SVG."""

    @wraps(draw)
    def drawn(self: Charts, /, *args: P.args, **kwargs: P.kwargs) -> Markup:
        with matplotlib.rc_context(matplotlib.rcParamsDefault), warnings.catch_warnings():
            matplotlib.rcParams.update(_STYLE)
            warnings.filterwarnings("ignore", "Glyph")  # the browser's fonts do the drawing
            figure = Figure(layout="constrained")
            figure.set_size_inches(_WIDTH, draw(self, figure.subplots(), *args, **kwargs))
            unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            figure.savefig(svg := io.StringIO(), format="svg", transparent=True, metadata=unsigned)
        return Markup("<svg" + svg.getvalue().partition("<svg")[2])

    return drawn


class Charts:
    """The charts of one target. Its commonest types get a colour each, and the others grey."""

    def __init__(self, types: Figures) -> None:
        known = [kind for kind in types if kind != UNKNOWN]
        common = sorted(known, key=lambda kind: -types[kind]["accounts"])[: len(_COLOURS)]
        self._colours = dict(
            zip((kind for kind in known if kind in common), _COLOURS, strict=False)
        )
        self.types = list(types)

    def colour(self, kind: str) -> str:
        return self._colours.get(kind, _GREY)

    @_chart
    def mix(self, axes: Axes, estimates: Figures) -> float:
        """The best estimate of each type's share of the accounts, with any interval."""
        corrected = {
            kind: {"share": row["accounts"]} for kind, row in estimates["corrected"].items()
        }
        types = estimates["audited"]["types"] if estimates["audited"] else corrected
        shown = sorted(types, key=lambda kind: -types[kind]["share"])[:12]
        for place, kind in enumerate(shown):
            own = types[kind]
            axes.barh(place, own["share"], 0.62, color=self.colour(kind))
            if "low" in own:
                axes.plot(
                    [own["low"], own["high"]], [place] * 2, color=_INK, marker="|", ms=9, lw=1.2
                )
            end = own.get("high", own["share"]), place
            axes.annotate(
                f"{own['share']:.0%}", end, (6, 0), textcoords="offset points", va="center"
            )
        axes.margins(x=0.15)
        return _rows(axes, shown)

    @_chart
    def stacked(
        self, axes: Axes, rows: Mapping[str, Mapping[str, float]], counts: bool = False
    ) -> float:
        """A bar for each row, divided among the types."""
        for place, parts in enumerate(rows.values()):
            left, total = 0.0, sum(parts.values())
            for kind in sorted(parts, key=[*self.types, *parts].index):
                share, colour = parts[kind] / total, self.colour(kind)
                axes.barh(place, share, 0.7, left, color=colour, edgecolor="white")
                if share >= (0.04 if counts else 0.105):
                    label = f"{parts[kind]}" if counts else f"{share:.0%}"
                    ink = "white" if colour in _DARK else _INK
                    axes.text(
                        left + share / 2, place, label, color=ink, ha="center", va="center", size=10
                    )
                left += share
        axes.set_xlim(0, 1)
        return _rows(axes, list(rows))

    @_chart
    def over_time(self, axes: Axes, timeline: Figures, target: str, measure: str) -> float:
        ends = [*timeline["starts"], timeline["end"]]
        edges = date2num(list(map(datetime.fromisoformat, ends)))  # type: ignore[no-untyped-call]
        below = np.zeros(len(edges) - 1)
        for kind, series in timeline["targets"][target].items():
            above = below + series[measure]
            axes.stairs(above, edges, baseline=below, fill=True, color=self.colour(kind), lw=0)
            below = above
        locator = AutoDateLocator(minticks=2, maxticks=7)  # type: ignore[no-untyped-call]
        axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        axes.yaxis.set(major_locator=MaxNLocator(5, integer=True), major_formatter="{x:,.0f}")
        axes.grid(axis="y")
        axes.margins(x=0)
        return 2.9

    @_chart
    def core(self, axes: Axes, graph: nx.Graph[int], types: pl.Series, names: pl.Series) -> float:
        """A dot's area grows with the number of accounts that address it."""
        places = nx.kamada_kawai_layout(graph, weight=None)
        degrees = np.array([graph.nodes[node]["in_degree"] for node in graph])
        nx.draw_networkx_edges(graph, places, ax=axes, edge_color=_GREY, width=0.5, alpha=0.7)
        sizes = 14 + 220 * degrees / max(degrees.max(), 1)
        colours = [self.colour(types[node]) for node in graph]
        xs, ys = np.array([places[node] for node in graph]).T
        axes.scatter(xs, ys, sizes, colours, edgecolors="white", lw=0.6)
        written: list[np.ndarray] = []
        for node in np.array(graph)[np.argsort(-degrees, kind="stable")].tolist():
            crowded = any((abs(places[node] - other) < (0.6, 0.09)).all() for other in written)
            if names[node] and not crowded and len(written) < 8:
                box = {"facecolor": "white", "alpha": 0.75, "lw": 0, "pad": 1}
                style: Figures = {"textcoords": "offset points", "ha": "center", "bbox": box}
                x, y = places[node]
                axes.annotate(_short(names[node]), (x, y), (0, 8), size=8.5, **style)
                written.append(places[node])
        axes.set_axis_off()
        return _WIDTH * 0.9


def _rows(axes: Axes, labels: list[str]) -> float:
    axes.set_yticks(range(len(labels)), list(map(_short, labels)))
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.xaxis.set(
        major_formatter=PercentFormatter(1, 0), major_locator=MaxNLocator(4, steps=[1, 2, 2.5, 5])
    )
    return 0.45 + 0.42 * len(labels)


def _short(text: str) -> str:
    plain = "".join(letter if letter.isprintable() else " " for letter in text)
    return plain if len(plain) <= 20 else f"{plain[:19]}…"
