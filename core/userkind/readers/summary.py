"""What one file was taken for, and which of its records were skipped."""

import hashlib
import logging
import mmap
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from userkind.errors import UserkindError

log = logging.getLogger("userkind")

_NAMED = 10  # broken records of one file that are named; the rest are only counted


def counted(number: int, noun: str) -> str:
    """`1 post`, or `1,200 posts`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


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

    def checksum(self) -> str | None:
        """The SHA-256 of what was read. Most jobs have no use for it, so a file is hashed late."""
        if self.sha256 is None:
            with (
                suppress(OSError, ValueError),  # it has gone, or shrunk
                Path(self.path).open("rb") as file,
                mmap.mmap(file.fileno(), self.size, access=mmap.ACCESS_READ) as content,
            ):
                self.sha256 = hashlib.sha256(content).hexdigest()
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

    def blank(self) -> "FileSummary":
        """For a part of the file, to `add` later."""
        return FileSummary(self.path, self.strict)

    def add(self, part: "FileSummary") -> None:
        self.records += part.records
        self.skipped += part.skipped
        self.problems = (self.problems + part.problems)[:_NAMED]
        self.readers = list(dict.fromkeys(self.readers + part.readers))

    def warn(self, message: str) -> None:
        log.warning("%s: %s", self.path, message)

    def description(self) -> str:
        """What the file was taken for."""
        contents = [*self.readers, *([f"a table of {self.rows}"] if self.rows else [])]
        usual = self.encoding in (None, "ascii", "utf-8", "utf-8-sig")
        encoding = "" if usual else f" in {self.encoding}"
        return f"{self.format}{encoding}, {' and '.join(contents)}"

    def headline(self) -> str:
        return f"{self.path}: {self.description()}"

    def announce(self) -> None:
        log.info("%s, %s", self.headline(), counted(self.records, "record"))
        for problem in self.problems:
            log.warning("%s", problem)
        if self.skipped:
            self.warn(f"skipped {counted(self.skipped, 'broken record')}. --strict stops instead.")
