"""The first step for large inputs: workers read the files, and leave their pieces on disk."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count
from math import ceil
from pathlib import Path

import msgspec
import polars as pl

from userkind.errors import UserkindError
from userkind.parts import Frames, storage
from userkind.parts.workplace import Workplace
from userkind.readers import blocks
from userkind.readers.inputs import Input
from userkind.readers.one_file import Manner, pieces, summed, with_dates_settled
from userkind.readers.records import ANY, numbered
from userkind.readers.sorting import READING
from userkind.readers.summary import FileSummary

# Each of a file's readers unpacks all of it, and parses its own share of the pieces.
_MOST_READERS = 8

_Stored = tuple[Path, int, int, int]  # where, of which file, after how many records, date order


def taken_in(
    place: Workplace, inputs: Sequence[Input], manner: Manner
) -> tuple[Frames, list[FileSummary], int]:
    """The records in order, how each file was read, and how many bytes the records take."""
    total = sum(given.size for given in inputs) or 1
    tasks = {}
    for number, given in sorted(enumerate(inputs), key=lambda pair: -pair[1].size):
        readers = min(ceil(given.size / total * place.workers.count - 0.25) or 1, _MOST_READERS)
        for turn in range(readers):
            work = partial(_read, place.folder, number, given, manner, turn, readers)
            tasks[f"{number} {turn} of {readers}"] = work
    place.run(READING, tasks)

    files: list[FileSummary] = []
    runs: list[list[_Stored]] = []
    start = size = rows_in_run = size_of_run = 0
    for number in range(len(inputs)):
        own = list(_finished(place.folder, number))
        files.append(summed([summary for summary, _ in own], manner))
        most_rows = blocks.rows_of(len(files[-1].ignored))
        for piece, (summary, weight) in enumerate(own):
            if not runs or rows_in_run >= most_rows or size_of_run >= 2 * blocks.BYTES:
                runs.append([])
                rows_in_run = size_of_run = 0
            path = _paths(place.folder, number, piece)[0]
            runs[-1].append((path, number, start, files[-1].date_order))
            start, size = start + summary.filled[ANY], size + weight
            rows_in_run, size_of_run = rows_in_run + summary.filled[ANY], size_of_run + weight
    return [partial(_records, run) for run in runs], files, size


def _paths(folder: Path, file: int, piece: int) -> tuple[Path, Path]:
    """Of a piece's records, and of its summary, which outlasts them."""
    name = f"{file}/{piece}"
    return folder / READING / f"{name}.arrow", folder / "summaries" / f"{name}.json"


def _read(folder: Path, file: int, given: Input, manner: Manner, turn: int, readers: int) -> None:
    for piece, load in enumerate(pieces(given, manner)):
        table, note = _paths(folder, file, piece)
        if piece % readers == turn and not note.exists():
            records, summary = load()
            storage.put(table, records)
            storage.put(note, msgspec.json.encode((summary, table.stat().st_size)))


def _finished(folder: Path, file: int) -> Iterator[tuple[FileSummary, int]]:
    """A file that is still being written ends where its first reader found it to."""
    for piece in count():
        if not (note := _paths(folder, file, piece)[1]).exists():
            if not piece:
                raise UserkindError(f"{note} was deleted during the run. Run it again.")
            return
        summary, size = msgspec.json.decode(note.read_bytes(), type=tuple[FileSummary, int])
        yield summary, size
        if not summary.continues:
            return


def _records(run: Sequence[_Stored]) -> pl.DataFrame:
    frames = [
        numbered(with_dates_settled(storage.load(path), order), file, start)
        for path, file, start, order in run
    ]
    return pl.concat(frames, how="diagonal_relaxed")
