"""Labelling through a spreadsheet: take a sheet's answers, and write the next in its place."""

from itertools import count, islice
from pathlib import Path

import polars as pl

from userkind.errors import UserkindError
from userkind.fields import ASKED, DRAW, LABELLER, RANDOM, UNSURE
from userkind.inference.output import write
from userkind.labelling.answers import CHOSEN, read_rows
from userkind.labelling.desk import Desk
from userkind.labelling.sheet import sheet_of
from userkind.readers.summary import counted, log


def next_round(desk: Desk, sheet: Path, size: int) -> None:
    """A sheet that was saved as a workbook is read too. The next one is always CSV."""
    following = sheet.with_suffix(".csv")
    if desk.answers.path.resolve() in (sheet.resolve(), following.resolve()):
        raise UserkindError(f"{sheet} is the file of answers. Give the sheet another name.")
    if not sheet.exists() and sheet != following:
        raise UserkindError(f"There is no {sheet}. A new sheet's name ends in .csv.")
    used = [path for path in dict.fromkeys([following, sheet]) if path.exists()]
    if used and not sum([_take(desk, path) for path in used]):
        raise UserkindError(f"{sheet} has no answers yet. Fill it in, or delete it for a new one.")
    for path in used:  # it may hold notes too
        names = (path.with_stem(f"{path.stem}.{number}") for number in count(1))
        log.info(
            "The answered sheet is now %s.", path.rename(next(n for n in names if not n.exists()))
        )
    desk.learn(desk.known())
    if not (questions := list(islice(desk.questions(), size))):
        log.info("Every account has its answers.")
        return
    suggestions = {
        f"suggested {name}": pl.Series(
            [q.suggestions.get(name) for q in questions], dtype=pl.String
        )
        for name in desk.classes
    }
    table = sheet_of(desk.data, [q.place for q in questions], desk.classes, suggestions)
    write(
        table.with_columns(pl.Series(ASKED, [q.asked for q in questions])),
        following,
        for_excel=True,
    )
    log.info("Wrote %s to %s.", counted(len(questions), "question"), following)


def _take(desk: Desk, sheet: Path) -> int:
    """A random account that was passed over is unsure, so that the hard ones stay in the sample."""
    rows = read_rows(sheet, desk.data, desk.classes)
    if not rows or ASKED not in rows[0].cells:
        raise UserkindError(f"{sheet} is not a sheet from `label`. Give other labels as --labels.")
    rows.sort(key=lambda row: float(row.cells.get(DRAW) or 0))
    for name in desk.classes:
        last = max((n for n, row in enumerate(rows) if row.cells[name]), default=0)
        for row in rows[:last]:
            row.cells[name] = row.cells[name] or (UNSURE if row.is_random else None)
    answered = 0
    with desk.answers.changing():
        for row in rows:
            labels = {name: label for name in desk.classes if (label := row.cells[name])}
            if labels and row.place is not None:
                labeller = row.cells.get(LABELLER) or desk.labeller
                desk.answers.set(row.place, labeller, RANDOM if row.is_random else CHOSEN, labels)
                answered += 1
    log.info("Took the answers for %s into %s.", counted(answered, "account"), desk.answers.path)
    return answered
