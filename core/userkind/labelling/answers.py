"""The file of answers: a plain CSV with a row for each account and labeller."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from filelock import FileLock

from userkind.errors import UserkindError
from userkind.fields import ASKED, BOOKKEEPING, DRAW, LABELLER, RANDOM, plain
from userkind.inference.output import write
from userkind.labelling.sheet import protected
from userkind.readers import Dataset
from userkind.readers.grid import Grid
from userkind.readers.labels import KEYS, meant, paired
from userkind.readers.layout import layout_of
from userkind.readers.one_file import read_cells
from userkind.readers.table import read_table

CHOSEN = "model"  # beside RANDOM, in the column ASKED


@dataclass
class Row:
    """`place` is None for an account that is not in the input. `cells` has every column."""

    place: int | None
    cells: dict[str, str | None]

    @property
    def is_random(self) -> bool:
        return (self.cells.get(ASKED) or "").lower() == RANDOM


def _read_rows(path: Path, data: Dataset, classes: Mapping[str, Sequence[str]]) -> list[Row]:
    """Of a file of answers or a sheet, however a spreadsheet has saved it."""
    grid, summary = read_cells(path)
    ours = {plain(name): name for name in (*classes, *KEYS, *BOOKKEEPING)}
    headers = {header: ours[key] for header in grid.cells.columns if (key := plain(header)) in ours}
    if twice := [name for name, count in Counter(headers.values()).items() if count > 1]:
        raise UserkindError(f"{path} has two columns for {twice[0]}. Rename or delete one.")
    cells = grid.cells.rename(headers)
    if ASKED not in cells or ("id" not in cells and "handle" not in cells):
        raise UserkindError(
            f"{path} is not from `label`. Give it as --labels, and name another file here."
        )
    if cells.is_empty():
        raise UserkindError(f"{path} has no row below its header. Delete it to start again.")
    keys = Grid(cells.select(key for key in KEYS if key in cells), grid.lines)
    named = read_table(keys, layout_of(keys.cells, {}, "accounts"), summary)
    pairs = paired(data.to_polars(), named, summary)
    places, rows = dict(pairs["line", "place"].rows()), []
    for line, own in zip(grid.lines, cells.to_dicts(), strict=True):
        typed = {name: own.get(name) for name in classes}
        labels = {n: c and meant(c, classes[n], summary.at(line)) for n, c in typed.items()}
        rows.append(Row(places.get(line), own | labels | {LABELLER: own.get(LABELLER)}))
    return rows


class Answers:
    """Several labellers may have it open. Each change reads what the others wrote, then saves."""

    def __init__(self, path: Path, data: Dataset, classes: Mapping[str, Sequence[str]]) -> None:
        if path.suffix.lower() != ".csv":
            raise UserkindError(f"Answers go in a CSV file. End the name of {path} in .csv.")
        self.path, self._data, self.classes = path, data, classes
        self._accounts = data.to_polars().select(KEYS)
        self.rows: list[Row] = []
        self._stamp: tuple[int, int, int] | None = None
        self.refresh()

    def read(self, path: Path) -> list[Row]:
        return _read_rows(path, self._data, self.classes)

    def refresh(self) -> None:
        """Read the file, if it is not as it was left."""
        if (stamp := self._current_stamp()) != self._stamp:
            rows = self.read(self.path) if stamp else []
            if rows and DRAW in rows[0].cells:
                raise UserkindError(f"{self.path} is a sheet. Name another file for the answers.")
            self.rows, self._stamp = rows, stamp

    def _current_stamp(self) -> tuple[int, int, int] | None:
        found = self.path.stat() if self.path.exists() else None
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

    def row(self, place: int, labeller: str) -> Row | None:
        own = (r for r in self.rows if (r.place, r.cells[LABELLER]) == (place, labeller))
        return next(own, None)

    def set(self, place: int, labeller: str, cells: Mapping[str, str | None]) -> None:
        """Inside `changing`. The row goes last, or away if it holds no answer or note."""
        if row := self.row(place, labeller):
            self.rows.remove(row)
        else:
            keys = self._accounts.row(place, named=True)
            row = Row(place, keys | dict.fromkeys(self.classes) | {LABELLER: labeller})
        row.cells |= cells
        if any(cell for name, cell in row.cells.items() if name not in (*KEYS, *BOOKKEEPING)):
            self.rows.append(row)

    def by_account(self, target: str) -> dict[int, dict[str, str]]:
        """Each account's answers, by labeller."""
        found: dict[int, dict[str, str]] = {}
        for row in self.rows:
            if row.place is not None and (answer := row.cells[target]):
                found.setdefault(row.place, {})[row.cells[LABELLER] or ""] = answer
        return found
