"""Hands each JSON record to the reader that knows it. Those that none knows are a table's rows."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
import polars as pl

from userkind import discovery
from userkind.fields import field_of
from userkind.plugin import Activity, Reader
from userkind.readers import json_text
from userkind.readers.grid import LINE, Grid
from userkind.readers.records import ActivityBatches
from userkind.readers.source import Source
from userkind.readers.summary import FileSummary

_BATCH = 20_000
_ENVELOPE = frozenset({"meta", "errors", "__twarc", "cursor", "search_metadata", "next_cursor"})


def read_json(source: Source) -> tuple[pl.DataFrame, Grid | None]:
    """The records that a reader knew, and the rest as a table."""
    summary = source.summary
    sorter = _Sorter(summary)
    for line, text in json_text.pieces(source.lines(), summary):
        if not text.isspace():
            sorter.take_text(line, text)
    return sorter.activity.frame(), sorter.table()


@dataclass
class _Shortcut:
    """The last record's reader, with a decoder that skips every field that it has no use for."""

    reader: Reader | None = None
    decode: Callable[[str], Any] = msgspec.json.Decoder(dict).decode


class _Sorter:
    def __init__(self, summary: FileSummary) -> None:
        self.activity = ActivityBatches()
        self._summary = summary
        self._readers = [reader() for reader in discovery.readers()]
        self._shortcuts: dict[Reader, _Shortcut] = {}
        self._shortcut = _Shortcut()
        self._rows: list[dict[str, Any]] = []
        self._frames: list[pl.DataFrame] = []

    def take_text(self, line: int, text: str) -> None:
        shortcut = self._shortcut
        try:
            record = shortcut.decode(text)
        except (msgspec.DecodeError, RecursionError):
            for start, value in json_text.values(line, text, self._summary):
                self._take(start, value)
            return
        if shortcut.reader:
            self._read(line, shortcut.reader, lambda: record)
        else:
            self._take(line, record)

    def table(self) -> Grid | None:
        self._flush()
        if not self._frames:
            return None
        cells = pl.concat(self._frames, how="diagonal")
        if len(cells) >= self._summary.records:
            return Grid(cells.drop(LINE), cells[LINE])
        # Among a platform's records, a stray object is a damaged one and not a table.
        for line in cells[LINE]:
            self._summary.skip(line, f"this is not a {self._summary.readers[0]} record.")
        return None

    def _take(self, line: int, record: dict[str, Any]) -> None:
        for reader in self._readers:
            if reader.recognises(record):
                self._read(line, reader, lambda: _shaped(record, reader))  # noqa: B023
                return
        self._shortcut = _Shortcut()
        if (items := _enveloped(record)) is not None:
            for item in items:
                self._take(line, item)
            return
        try:
            self._rows.append({LINE: line, **json_text.flattened(record)})
        except RecursionError:
            self._summary.skip(line, f"the record is nested over {json_text.MAX_DEPTH} deep.")
        if len(self._rows) >= _BATCH:
            self._flush()

    def _read(self, line: int, reader: Reader, record: Callable[[], Any]) -> None:
        try:
            activities: list[Activity] = list(reader.read(record()))
        except Exception as error:  # a reader may be anyone's, and one record must not stop it
            self._summary.skip(line, f"this {reader.name} record is broken ({error}).")
            return
        for activity in activities:
            self.activity.add(line, reader.platform, activity)
        self._summary.records += len(activities) or 1
        if reader is not self._shortcut.reader:
            self._switch_to(reader)

    def _switch_to(self, reader: Reader) -> None:
        if reader not in self._shortcuts:
            self._summary.readers.append(reader.name)
            decode = msgspec.json.Decoder(reader.shape, strict=False).decode
            typed = reader.shape is not dict
            self._shortcuts[reader] = _Shortcut(reader, decode) if typed else _Shortcut()
        self._shortcut = self._shortcuts[reader]

    def _flush(self) -> None:
        if rows := self._rows:
            names = dict.fromkeys(name for row in rows for name in row)
            schema = {name: pl.Int64 if name == LINE else pl.String for name in names}
            self._frames.append(pl.DataFrame(rows, schema=schema))
            self._rows = []


def _shaped(record: dict[str, Any], reader: Reader) -> Any:
    return msgspec.convert(record, reader.shape, strict=False)


def _enveloped(record: dict[str, Any]) -> Iterable[dict[str, Any]] | None:
    """The records inside a response such as `{"users": [...], "next_cursor": 0}`."""
    lists = [v for v in record.values() if type(v) is list and all(type(i) is dict for i in v)]
    if not lists:
        return () if record and _ENVELOPE.issuperset(record) else None
    if any(_names_account(record)):
        return None
    return () if _ENVELOPE.issuperset(record) else max(lists, key=len)


def _names_account(record: dict[str, Any]) -> Iterator[bool]:
    for key, value in record.items():
        field = field_of(key)
        yield bool(field and field[0] in ("id", "handle", "text") and not isinstance(value, list))
