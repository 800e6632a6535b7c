"""The file of answers: a plain CSV with a row for each account and labeller."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from filelock import FileLock

from userkind.campaign.audit import meant
from userkind.errors import UserkindError
from userkind.fields import ASKED, FIELDS, LABELLER, RANDOM, plain
from userkind.inference.output import write
from userkind.labelling.sheet import KEYS, protected
from userkind.readers import Dataset
from userkind.readers.dataset import read_account_table
from userkind.readers.labels import paired
from userkind.readers.records import KEPT

CHOSEN = "model"  # beside RANDOM, in the column ASKED


@dataclass
class Row:
    """`place` is None for an account that is not in the input. `cells` has every column."""

    place: int | None
    cells: dict[str, str | None]

    @property
    def is_random(self) -> bool:
        return (self.cells.get(ASKED) or "").lower() == RANDOM


def read_rows(path: Path, data: Dataset, classes: Mapping[str, Sequence[str]]) -> list[Row]:
    """Of a file of answers or a sheet, however a spreadsheet has saved it."""
    records, summary = read_account_table(path, strict=True)
    pairs = paired(data.to_polars(), records, summary)
    places = dict(pairs["label", "place"].rows())
    ours = {plain(name): name for name in (*classes, LABELLER, ASKED)}
    names = {field: field for field in FIELDS if field in summary.columns and field in records}
    for column in records.columns:
        if column.startswith(KEPT) and column.removeprefix(KEPT) in summary.ignored:
            names[column] = ours.get(plain(column), column.removeprefix(KEPT))
    table = records.select(pl.selectors.by_name(*names).cast(pl.String)).rename(names)
    rows = [Row(places.get(number), cells) for number, cells in enumerate(table.to_dicts())]
    for row, line in zip(rows, records["line"], strict=True):
        for target, own in classes.items():
            row.cells[target] = (cell := row.cells.get(target)) and meant(
                cell, own, summary.at(line)
            )
    return rows


class Answers:
    """Several labellers may have it open. Each change reads what the others wrote, then saves."""

    def __init__(self, path: Path, data: Dataset, classes: Mapping[str, Sequence[str]]) -> None:
        if path.suffix.lower() != ".csv":
            raise UserkindError(f"Answers go in a CSV file. End the name of {path} in .csv.")
        self.path, self._data, self._classes = path, data, classes
        self._accounts = data.to_polars().select(KEYS)
        self.rows: list[Row] = []
        self._stamp: tuple[int, int, int] | None = None
        self.refresh()

    def refresh(self) -> None:
        """Read the file, if it is not as it was left."""
        if (stamp := self._current_stamp()) != self._stamp:
            rows = read_rows(self.path, self._data, self._classes) if stamp else []
            if rows and not {LABELLER, ASKED} <= rows[0].cells.keys():
                raise UserkindError(
                    f"{self.path} is not a file of answers from `label`. Give it as --labels, and "
                    "choose another file for the answers."
                )
            self.rows, self._stamp = rows, stamp

    def _current_stamp(self) -> tuple[int, int, int] | None:
        found = os.stat(self.path) if self.path.exists() else None  # noqa: PTH116
        return found and (found.st_ino, found.st_size, found.st_mtime_ns)

    @contextmanager
    def changing(self) -> Iterator[None]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path.with_name(f".{self.path.name}.lock")):
            self.refresh()
            self._stamp = (0, 0, 0)  # if saving fails, the file is read again
            yield
            if self.rows:
                names = dict.fromkeys(name for row in self.rows for name in row.cells)
                table = pl.DataFrame([r.cells for r in self.rows], dict.fromkeys(names, pl.String))
                write(protected(table), self.path, for_excel=True)
            else:
                self.path.unlink(missing_ok=True)
            self._stamp = self._current_stamp()

    def set(self, place: int, labeller: str, asked: str, labels: Mapping[str, str | None]) -> None:
        """Inside `changing`. The row goes last, or away if it has no answer left."""
        own = (r for r in self.rows if (r.place, r.cells[LABELLER]) == (place, labeller))
        if row := next(own, None):
            self.rows.remove(row)
        else:
            cells = self._accounts.row(place, named=True) | dict.fromkeys(self._classes)
            row = Row(place, cells | {LABELLER: labeller, ASKED: asked})
        row.cells |= labels
        if any(row.cells[target] for target in self._classes):
            self.rows.append(row)

    def by_account(self, target: str) -> dict[int, dict[str, str]]:
        """Each account's answers, by labeller."""
        found: dict[int, dict[str, str]] = {}
        for row in self.rows:
            if row.place is not None and (answer := row.cells[target]):
                found.setdefault(row.place, {})[row.cells[LABELLER] or ""] = answer
        return found
