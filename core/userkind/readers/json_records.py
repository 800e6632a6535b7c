"""Hands each JSON record to the reader that knows it. Those that none knows are a table's rows."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec
import polars as pl

from userkind import discovery
from userkind.errors import UserkindError
from userkind.fields import field_name, field_of
from userkind.plugin import Activity, Reader
from userkind.readers import json_text
from userkind.readers.blocks import Block, blocks
from userkind.readers.grid import LINE, Grid, check_width
from userkind.readers.records import ActivityBatches
from userkind.readers.source import STEP, Source
from userkind.readers.summary import FileSummary

_BATCH = 2_000
_MOST_CELLS = 40_000_000  # of a block, which has room for a tenth as many that are filled
_FLAT = frozenset({str, int, float, bool, type(None)})
_ENVELOPES = 3  # one inside another
_ENVELOPE = frozenset({"meta", "errors", "__twarc", "cursor", "search_metadata", "next_cursor"})

Contents = tuple[pl.DataFrame, Grid | None]


def read_json(source: Source) -> Iterator[Callable[[FileSummary], Contents]]:
    """A way to parse each block: into the records that a reader knew, and the rest as a table."""
    start = source.head.decode("utf-8-sig", "replace").split("\n")
    # A first line that goes on past the head is a page of an API's records, or else an array.
    is_lines = start[0].startswith("{") if len(start) == 1 else json_text.is_lines(start)
    is_several = any(start[1:]) or len(source.head) >= STEP
    source.summary.format = "JSON Lines" if is_lines and is_several else "JSON"
    for block in blocks(source, json_text.line_end if is_lines else json_text.RecordEnds()):
        yield partial(_contents, block, is_lines)


def _contents(block: Block, is_lines: bool, summary: FileSummary) -> Contents:
    summary.encoding = summary.encoding or "utf-8"
    summary.continues = not block.is_last
    sorter = _Sorter(summary)
    for line, text in enumerate(block.lines() if is_lines else [block.text()], block.line):
        if text and not text.isspace():
            sorter.take_text(line, text)
    rows = sorter.rows()
    return sorter.activity.frame(), _table(rows, summary) if rows else None


def _table(rows: list[pl.DataFrame], summary: FileSummary) -> Grid | None:
    cells = pl.concat(rows, how="diagonal")
    if readers := summary.readers:
        # Among a platform's records, an object that has no handle is a damaged one.
        handles = [c.is_not_null() for c in cells if field_name(c.name) == "handle"]
        named = pl.any_horizontal(False, *handles)
        for line in cells.filter(~named)[LINE]:
            summary.skip(line, f"this is not a {readers[0]} record.")
        cells = cells.filter(named)
    return Grid(cells.drop(LINE), cells[LINE]) if len(cells) else None


@dataclass
class _Shortcut:
    """The last record's reader, with a decoder that skips every field that it has no use for."""

    reader: Reader | None = None
    decode: Callable[[bytes], Any] = msgspec.json.Decoder(dict).decode


_NO_SHORTCUT = _Shortcut()


class _Sorter:
    def __init__(self, summary: FileSummary) -> None:
        self.activity = ActivityBatches()
        self._summary = summary
        self._readers = [reader() for reader in discovery.readers()]
        self._shortcuts: dict[Reader, _Shortcut] = {}
        self._shortcut = _NO_SHORTCUT
        self._is_table = False
        self._rows: list[dict[str, Any]] = []
        self._names: set[str] = set()
        self._frames: list[pl.DataFrame] = []

    def take_text(self, line: int, text: bytes) -> None:
        shortcut = self._shortcut
        try:
            record = shortcut.decode(text)
        except (ValueError, RecursionError):
            for start, value in json_text.values(
                line, text.decode(errors="replace"), self._summary
            ):
                self._take(start, value)
            return
        if shortcut.reader:
            self._read(line, shortcut.reader, lambda: record)
        else:
            self._take(line, record)

    def rows(self) -> list[pl.DataFrame]:
        self._flush()
        return self._frames

    def _take(self, line: int, record: dict[str, Any], depth: int = 0) -> None:
        is_row = self._is_table and _FLAT.issuperset(map(type, record.values()))
        for reader in () if is_row else self._readers:
            if reader.recognises(record):
                self._read(line, reader, lambda: _shaped(record, reader))  # noqa: B023
                return
        self._shortcut = _NO_SHORTCUT
        if not is_row and depth < _ENVELOPES and (items := _enveloped(record)) is not None:
            for item in items:
                self._take(line, item, depth + 1)
            return
        try:
            self._rows.append({LINE: line, **json_text.flattened(record)})
        except RecursionError:
            self._summary.skip(line, f"the record is nested over {json_text.MAX_DEPTH} deep.")
        if len(self._rows) >= _BATCH:
            self._flush()
            # By now it is plain what the file is, and asking each reader takes most of the time.
            self._is_table = not self._summary.readers

    def _read(self, line: int, reader: Reader, record: Callable[[], Any]) -> None:
        try:
            activities: list[Activity] = list(reader.read(record()))
        except Exception as error:  # a reader may be anyone's, and one record must not stop it
            self._summary.skip(line, f"this {reader.name} record is broken ({error}).")
            return
        self._summary.records += not activities
        for activity in activities:
            if activity.author.id or activity.author.handle or activity.kind == "profile":
                self.activity.add(line, activity.platform or reader.platform, activity)
                self._summary.records += 1
            else:
                self._summary.skip(line, "the post has no author. Collect it with its author's id.")
        if reader is not self._shortcut.reader:
            self._switch_to(reader)

    def _switch_to(self, reader: Reader) -> None:
        if reader not in self._shortcuts:
            self._summary.readers.append(reader.name)
            decode = msgspec.json.Decoder(reader.shape, strict=False).decode
            typed = reader.shape is not dict
            self._shortcuts[reader] = _Shortcut(reader, decode) if typed else _NO_SHORTCUT
        self._shortcut = self._shortcuts[reader]

    def _flush(self) -> None:
        if rows := self._rows:
            names = dict.fromkeys(name for row in rows for name in row)
            self._names |= names.keys()
            check_width(len(self._names), self._summary)
            if len(self._names) * len(self._frames) * _BATCH > _MOST_CELLS:
                raise UserkindError(
                    f"The records of {self._summary.path} have too few fields in common to make a "
                    "table. Save them with the fields that you need."
                )
            schema = {name: pl.Int64 if name == LINE else pl.String for name in names}
            self._frames.append(pl.DataFrame(rows, schema=schema))
            self._rows = []


def _shaped(record: dict[str, Any], reader: Reader) -> Any:
    return msgspec.convert(record, reader.shape, strict=False)


def _enveloped(record: dict[str, Any]) -> Iterable[dict[str, Any]] | None:
    """The records inside a response such as `{"users": [...], "next_cursor": 0}`, if it is one."""
    payload = {key: value for key, value in record.items() if key not in _ENVELOPE}
    nested = [value for value in payload.values() if isinstance(value, dict | list)]
    if len(nested) < len(payload) and any(_names_account(*item) for item in payload.items()):
        return None
    if lists := [v for v in nested if type(v) is list and all(type(i) is dict for i in v)]:
        return max(lists, key=len)
    if len(nested) < len(payload) or not record:
        return None
    if rows := _by_column(payload):
        return rows
    inner = [value for value in nested if isinstance(value, dict)]
    if len(inner) < len(payload):
        return None
    if len(inner) <= 1:
        return inner
    # Records under their ids or handles, unless the keys name the parts of a single record.
    is_keyed = not any(map(field_of, payload)) and all(any(map(field_of, i)) for i in inner)
    return [{"key": key, **value} for key, value in payload.items()] if is_keyed else None


def _names_account(key: str, value: Any) -> bool:
    return field_name(key) in ("id", "handle", "name", "text") and not isinstance(
        value, dict | list
    )


def _by_column(table: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of a table that is written column by column, as pandas does by default."""
    columns = [dict(enumerate(c)) if isinstance(c, list) else c for c in table.values()]
    numbers = list(columns[0]) if any(map(field_of, table)) else []
    if not all(str(n).isdigit() for n in numbers) or any(list(c) != numbers for c in columns):
        return []
    return [{key: column[n] for key, column in zip(table, columns, strict=True)} for n in numbers]
