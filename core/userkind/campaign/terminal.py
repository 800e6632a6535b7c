"""A report as plain text."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from userkind.campaign.prose import caveats, spoken
from userkind.campaign.shares import Counts, Figures

if TYPE_CHECKING:
    from userkind.campaign.reporting import Report

_WIDTH = 96
CORRECTION = (
    "Corrected shares allow for the model's errors and this campaign's mix, and rest on the model "
    "alone."
)


def as_text(report: Report) -> str:
    """Tables for each target, and what a reader must know to trust them."""
    parts = list(tables(report.totals, report.targets, report.estimates))
    if report.groups:
        for name, group in report.groups["groups"].items():
            parts += [f"== {report.groups['by']}: {_printable(name)}", *tables(**group)]
    notes = [*caveats(report), CORRECTION]
    return "\n\n".join([*parts, "\n".join(textwrap.fill(note, _WIDTH) for note in notes)])


def tables(totals: Counts, targets: Figures, estimates: Figures) -> Iterator[str]:
    told = {name: total for name, total in totals.items() if total is not None}
    for target, types in targets.items():
        rows = [
            [kind, *(_cell(row[name], row["shares"][name]) for name in told)]
            for kind, row in types.items()
        ]
        rows.append(["total", *(_cell(total, 1 if total else None) for total in told.values())])
        yield _table([target, *map(spoken, told)], rows)
        rows = [
            [kind, *("" if row[name] is None else f"{row[name]:.1%}" for name in told)]
            for kind, row in estimates[target]["corrected"].items()
        ]
        yield _table(["corrected", *map(spoken, told)], rows)
        if audited := estimates[target]["audited"]:
            rows = [
                [
                    kind,
                    f"{t['share']:.1%}",
                    f"{t['low']:.1%} to {t['high']:.1%}",
                    f"{t['answers']:,}",
                ]
                for kind, t in audited["types"].items()
            ]
            yield _table(["audited", "accounts", "95% interval", "answers"], rows)


def _table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    from tabulate import tabulate

    aligned = ["left", *["right"] * (len(headers) - 1)]
    return tabulate(rows, headers, colalign=aligned, disable_numparse=True)


def _cell(count: int, share: float | None) -> str:
    return f"{count:,}" if share is None else f"{count:,} {share:6.1%}"


def _printable(text: str) -> str:
    """Without the codes that a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
