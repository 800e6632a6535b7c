"""Labelling through a spreadsheet: take a sheet's answers, and write the next in its place."""

import re
from collections.abc import Iterable
from itertools import count, islice
from pathlib import Path

from userkind.errors import UserkindError
from userkind.fields import ASKED, DRAW, LABELLER, RANDOM, SEED, UNSURE
from userkind.inference.output import write
from userkind.labelling.answers import CHOSEN, Row
from userkind.labelling.desk import Desk
from userkind.labelling.sheet import sheet_of
from userkind.readers.summary import counted, log

_WORKBOOKS = (".xlsx", ".xls", ".ods")


def next_round(desk: Desk, sheet: Path, size: int) -> None:
    """A sheet that was saved as a workbook is read too. The next one is always CSV."""
    following = sheet.with_suffix(".csv")
    if desk.answers.path.resolve() in (sheet.resolve(), following.resolve()):
        raise UserkindError(f"{sheet} is the file of answers. Give the sheet another name.")
    if not sheet.exists() and sheet != following:
        raise UserkindError(f"There is no {sheet}. A new sheet's name ends in .csv.")
    forms = dict.fromkeys([sheet, *map(sheet.with_suffix, _WORKBOOKS), following])
    used = {path: desk.answers.read(path) for path in forms if path.exists()}
    if used and not sum([_take(desk, rows) for rows in used.values()]):
        raise UserkindError(f"{sheet} has no answers yet. Fill it in, or delete it for a new one.")
    desk.learn(desk.known())
    if any(DRAW not in rows[0].cells for rows in used.values()):
        return  # another's file of answers, which stays as it is
    for path in used:  # it may hold notes too
        names = (path.with_stem(f"{path.stem}.{number}") for number in count(1))
        kept = path.rename(next(name for name in names if not name.exists()))
        log.info("The answered sheet is now %s.", kept)
    _write(desk, following, size)


def _write(desk: Desk, path: Path, size: int) -> None:
    if not (questions := list(islice(desk.questions(), size))):
        log.info("There is nothing more to ask.")
        return
    rows = [desk.answers.row(question.place, desk.labeller) for question in questions]
    first = {name: [row and row.cells[name] for row in rows] for name in desk.classes}
    first |= {f"suggested {n}": [q.suggestions.get(n) for q in questions] for n in desk.classes}
    last = {LABELLER: desk.labeller, ASKED: [q.asked for q in questions], SEED: desk.seed}
    write(sheet_of(desk.data, [q.place for q in questions], first, last), path, for_excel=True)
    log.info("Wrote %s to %s.", counted(len(questions), "question"), path)


def _take(desk: Desk, rows: list[Row]) -> int:
    """An answer that is already saved stands: it may have been corrected there."""
    if rows and DRAW in rows[0].cells:
        _mark_skips(rows, desk.answers.classes)
    answered = differing = 0
    with desk.answers.changing():
        for row in rows:
            labels = {name: row.cells[name] for name in desk.answers.classes if row.cells[name]}
            if not labels or row.place is None:
                continue
            labeller = row.cells[LABELLER] or desk.labeller
            saved = desk.answers.row(row.place, labeller)
            standing = {name: saved.cells[name] for name in labels if saved and saved.cells[name]}
            differing += any(labels[name] != label for name, label in standing.items())
            drawn = {ASKED: RANDOM if row.is_random else CHOSEN, SEED: row.cells.get(SEED)}
            desk.answers.set(row.place, labeller, labels | standing | drawn)
            answered += 1
    if answered:
        log.info(
            "Took the answers for %s into %s.", counted(answered, "account"), desk.answers.path
        )
    if differing:
        log.warning(
            "For %d of them it had other answers, which stand. Edit it to change them.", differing
        )
    return answered


def _mark_skips(rows: list[Row], targets: Iterable[str]) -> None:
    """A random account that was passed over is unsure, so that the hard ones stay in the sample."""
    rows.sort(key=lambda row: int("0" + re.split(r"\D", row.cells[DRAW] or "")[0]))
    for name in targets:
        last = max((number for number, row in enumerate(rows) if row.cells[name]), default=0)
        for row in rows[:last]:
            row.cells[name] = row.cells[name] or (UNSURE if row.is_random else None)
