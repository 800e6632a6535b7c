"""Splits JSON into records: one to a line, in an array, or indented one after another."""

import json
import re
from collections.abc import Iterator
from typing import Any

from userkind.readers.summary import FileSummary

MAX_DEPTH = 100

_NO_MARKS = bytes({*range(256)} - {*b'"{}'})
_BETWEEN = re.compile(r"[\s,\[\]\x1e\ufeff]*")
_ONE_LINE_RECORD = re.compile(r'[\[,]?\{(?>.*?"\s*:).*\}[\s,\]]*+')
# Text that was cut to length may end in half an emoji, which is no character at all.
_ESCAPES = re.compile(
    r"(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE
)
# Python writes NaN for a value that pandas lacks.
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda w: None if w == "NaN" else w)


def is_lines(start: list[str]) -> bool:
    """Whether a text that starts with these lines has a record on each."""
    return any(_ONE_LINE_RECORD.fullmatch(line) for line in start[:20])


def line_end(before: list[bytes], text: bytes) -> int:
    """Where to cut JSON Lines, as `blocks` asks."""
    return text.find(b"\n") + 1


class RecordEnds:
    """Finds where to cut an array, or indented records: outside all braces."""

    def __init__(self) -> None:
        self._depth = self._chunks = 0
        self._in_text, self._escape = False, b""

    def __call__(self, before: list[bytes], text: bytes) -> int | None:
        for chunk in before[self._chunks :]:
            self._follow(chunk)
        start = 0
        while end := text.find(b"}", start) + 1:
            self._follow(text[start:end])
            if self._depth <= 0 and not self._in_text:
                self._depth = self._chunks = 0
                return end
            start = end
        self._follow(text[start:])
        self._chunks = len(before) + 1
        return None

    def _follow(self, text: bytes) -> None:
        bare = (self._escape + text).replace(b"\\\\", b"").replace(b'\\"', b"")
        self._escape = b"\\" * bare.endswith(b"\\")
        runs = bare.translate(None, _NO_MARKS).split(b'"')
        outside = b"".join(runs[self._in_text :: 2])
        self._depth += outside.count(b"{") - outside.count(b"}")
        self._in_text ^= len(runs) % 2 == 0


def values(line: int, text: str, summary: FileSummary) -> Iterator[tuple[int, Any]]:
    """Each value in a piece, with its line. Arrays are opened, so one that is cut short is read."""
    text = _ESCAPES.sub(lambda escape: escape[1] or "\ufffd", text)
    counted = end = 0
    while (start := _BETWEEN.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", counted, start)
        counted = start
        try:
            value, end = _decoded(text, start)
        except (ValueError, RecursionError) as error:
            summary.skip(line, _complaint(error))
            end = _next_record(text, start)
            continue
        if isinstance(value, dict):
            yield line, value
        else:
            summary.skip(line, "this is not a JSON object. Each record needs named fields.")
            end = _next_record(text, start)


def _decoded(text: str, start: int) -> tuple[Any, int]:
    """From a slice, since each error takes time in line with all the text before it."""
    length = 1 << 14
    while True:
        try:
            value, end = _DECODER.raw_decode(text[start : start + length])
            return value, start + end
        except json.JSONDecodeError as error:
            is_cut = error.pos > length - 16 or error.msg.startswith("Unterminated")
            if not is_cut or start + length >= len(text):
                raise
        length *= 8


def _complaint(error: Exception) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return "the record is nested too deeply, or holds too long a number."
    text = error.doc
    if error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated"):
        return "the record is cut short."
    if text[: error.pos].rstrip().endswith(",") and text[error.pos] in "]}":
        return f"the record has a comma before its closing {text[error.pos]}. Delete the comma."
    return f"the record is not valid JSON ({error.msg.removesuffix(' at')})."


def _next_record(text: str, start: int) -> int:
    """After a broken record, the next one that opens at the same indentation."""
    indent = text[text.rfind("\n", 0, start) + 1 : start]
    found = re.compile(rf"\n{'' if indent.strip() else indent}[{{\[]").search(text, start)
    return found.start() if found else len(text)


def flattened(record: dict[str, Any], prefix: str = "", depth: int = 0) -> dict[str, str | None]:
    """A record as a table row: nested fields get dotted names, and lists stay JSON."""
    if depth > MAX_DEPTH:
        raise RecursionError
    row: dict[str, str | None] = {}
    for key, value in record.items():
        if value is None or type(value) is str:
            row[prefix + key] = value
        elif isinstance(value, dict):
            row |= flattened(value, f"{prefix}{key}.", depth + 1)
        else:
            row[prefix + key] = json.dumps(value) if isinstance(value, list) else str(value)
    return row
