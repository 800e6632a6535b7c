"""What one file was taken for, and which of its records were skipped."""

import hashlib
import logging
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from userkind.errors import UserkindError

log = logging.getLogger("userkind")

_USUAL = (None, "ascii", "utf-8", "utf-8-sig")
_NAMED = 10  # broken records of one file that are named; the rest are only counted


def counted(number: int, noun: str) -> str:
    """`1 post`, or `1,200 posts`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@dataclass
class Remark:
    """How many of a file's `noun` something is true of, and the line of the first."""

    noun: str
    count: int
    line: int


@dataclass
class FileSummary:
    """How one file was read."""

    path: str
    strict: bool = False
    format: str = ""
    encoding: str | None = None
    readers: list[str] = field(default_factory=list)
    rows: str | None = None
    columns: dict[str, list[str]] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)
    records: int = 0
    skipped: int = 0
    problems: list[str] = field(default_factory=list)
    unit: str = "line"
    size: int = 0
    sha256: str | None = None
    doubtful_date: str | None = None  # one that may have its day or its month first
    doubtful_line: int = 0
    continues: bool = False  # it is of a piece, and not of the last
    date_order: int = 0  # what its dates show: `dates.DAY_FIRST`, `MONTH_FIRST`, or both
    filled: dict[str, int] = field(default_factory=dict)  # records that have each column
    remarks: dict[str, Remark] = field(default_factory=dict)

    def checksum(self) -> str | None:
        """The SHA-256 of what was read. Most jobs have no use for it, so a file is hashed late."""
        if self.sha256 is None:
            digest, left = hashlib.sha256(), self.size  # it may have grown, shrunk or gone
            with suppress(OSError), Path(self.path).open("rb") as file:
                while chunk := file.read(min(left, 1 << 20)):
                    digest.update(chunk)
                    left -= len(chunk)
                self.sha256 = None if left else digest.hexdigest()
        return self.sha256

    def at(self, line: int) -> str:
        return f"{self.path}, {self.unit} {line}" if line else self.path

    def skip(self, line: int, reason: str) -> None:
        """Count a broken record, or stop at it when reading strictly."""
        problem = f"{self.at(line)}: {reason}"
        if self.strict:
            raise UserkindError(problem)
        self.skipped += 1
        if len(self.problems) < _NAMED:
            self.problems.append(problem)

    def remark(self, what: str, noun: str = "", count: int = 0, line: int = 0) -> None:
        """A warning to give once for the whole file, however many of its parts make it."""
        self.remarks.setdefault(what, Remark(noun, 0, line)).count += count

    def blank(self) -> "FileSummary":
        """For a part of the file, to `add` later."""
        own = ("path", "strict", "format", "encoding", "unit", "size", "sha256")
        return FileSummary(**{name: getattr(self, name) for name in own})

    def add(self, part: "FileSummary") -> None:
        self.records += part.records
        self.skipped += part.skipped
        self.problems = (self.problems + part.problems)[:_NAMED]
        self.readers = list(dict.fromkeys(self.readers + part.readers))
        self.encoding = part.encoding if self.encoding in _USUAL else self.encoding
        self.rows = self.rows or part.rows
        self.columns = part.columns | self.columns
        self.ignored = list(dict.fromkeys(self.ignored + part.ignored))
        self.doubtful_date = self.doubtful_date or part.doubtful_date
        self.doubtful_line = self.doubtful_line or part.doubtful_line
        self.date_order |= part.date_order
        for name, count in part.filled.items():
            self.filled[name] = self.filled.get(name, 0) + count
        for what, remark in part.remarks.items():
            self.remark(what, remark.noun, remark.count, remark.line)

    def warn(self, message: str) -> None:
        log.warning("%s: %s", self.path, message)

    def description(self) -> str:
        """What the file was taken for."""
        contents = [*self.readers, *([f"a table of {self.rows}"] if self.rows else [])]
        encoding = "" if self.encoding in _USUAL else f" in {self.encoding}"
        return f"{self.format}{encoding}, {' and '.join(contents)}"

    def headline(self) -> str:
        return f"{self.path}: {self.description()}"

    def announce(self, briefly: bool = False) -> None:
        """Say how it was read, or `briefly` only what was amiss."""
        if not briefly:
            log.info("%s, %s", self.headline(), counted(self.records, "record"))
        for what, remark in self.remarks.items():
            which = f"{counted(remark.count, remark.noun)} " if remark.noun else ""
            first = f" The first is on {self.unit} {remark.line}." if remark.line else ""
            self.warn(f"{which}{what}{first}")
        for problem in self.problems:
            log.warning("%s", problem)
        if self.skipped:
            self.warn(f"skipped {counted(self.skipped, 'broken record')}. --strict stops instead.")
