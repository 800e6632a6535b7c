"""A report as plain text."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from userkind.readers.summary import counted

if TYPE_CHECKING:
    from userkind.campaign.shares import Report

_WIDTH = 96


def as_text(report: Report) -> str:
    """A table for each target, and what a reader must know to trust it."""
    tables = [_table(target, types, report) for target, types in report.targets.items()]
    notes = "\n".join(textwrap.fill(note, _WIDTH) for note in _notes(report))
    return "\n\n".join([*tables, notes])


def _table(target: str, types: dict[str, dict[str, Any]], report: Report) -> str:
    from tabulate import tabulate

    totals = {name: total for name, total in report.totals.items() if total is not None}
    rows = [
        [answer, *(_cell(row[name], row["shares"][name]) for name in totals)]
        for answer, row in types.items()
    ]
    rows.append(["total", *(_cell(total, 1 if total else None) for total in totals.values())])
    return tabulate(
        rows,
        [target, *map(_spoken, totals)],
        colalign=["left", *["right"] * len(totals)],
        disable_numparse=True,
    )


def _cell(count: int, share: float | None) -> str:
    return f"{count:,}" if share is None else f"{count:,} {share:6.1%}"


def _spoken(name: str) -> str:
    return name.replace("_", " ")


def _notes(report: Report) -> Iterator[str]:
    if absent := [_spoken(name) for name, total in report.totals.items() if total is None]:
        yield f"Not in the input: {', '.join(absent)}."
    outside = dict(report.outside)
    if posts := outside.pop("posts"):
        received = [f"{n:,} {_spoken(name)}" for name, n in outside.items() if n is not None]
        told = f" ({', '.join(received)})" if received else ""
        yield f"Not counted: {counted(posts, 'post')} by authors who were only reposted{told}."
    if skipped := sum(file["skipped"] for file in report.files):
        yield f"Skipped: {counted(skipped, 'broken record')}."
    if report.language["model"]:
        yield _about_language(report.language)
    yield (
        f'Types are estimates by the model "{report.model["name"]}", not what the accounts\' '
        "owners have declared. Some are wrong, so the shares are approximate."
    )


def _about_language(language: dict[str, Any]) -> str:
    learnt = f'The model learnt from text in "{language["model"]}".'
    if language["other_share"] is None:
        return f"{learnt} The input has no language codes to tell who writes otherwise."
    return (
        f"{learnt} Of {counted(language['accounts_with_language'], 'account')} whose language is "
        f"known, {language['other_accounts']:,} ({language['other_share']:.1%}) write in another."
    )
