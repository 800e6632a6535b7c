"""What one file was taken for, and which of its records were skipped."""

import logging
from dataclasses import dataclass, field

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

    def warn(self, message: str) -> None:
        log.warning("%s: %s", self.path, message)

    def headline(self) -> str:
        """What the file was taken for."""
        contents = [*self.readers, *([f"a table of {self.rows}"] if self.rows else [])]
        usual = self.encoding in (None, "ascii", "utf-8", "utf-8-sig")
        encoding = "" if usual else f" in {self.encoding}"
        return f"{self.path}: {self.format}{encoding}, {' and '.join(contents)}"

    def announce(self) -> None:
        log.info("%s, %s", self.headline(), counted(self.records, "record"))
        for problem in self.problems:
            log.warning("%s", problem)
        if self.skipped:
            self.warn(f"skipped {counted(self.skipped, 'broken record')}. --strict stops instead.")
