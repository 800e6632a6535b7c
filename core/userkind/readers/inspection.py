"""`inspect`: what the input was taken for, before any model sees it."""

import textwrap
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from userkind.errors import listing
from userkind.fields import FIELDS
from userkind.readers.dataset import Dataset, read
from userkind.readers.summary import FileSummary, counted


@dataclass(frozen=True)
class Inspection:
    """How each file was read, and what they hold together. `print` it, or take `to_dict()`."""

    data: Dataset

    def to_dict(self) -> dict[str, Any]:
        hidden = ("strict", "unit", "size", "sha256", "doubtful_date")
        return {
            "files": [
                {key: value for key, value in asdict(file).items() if key not in hidden}
                for file in self.data.files
            ],
            "totals": self.data.totals(),
            "fields": self._filled(),
        }

    def __str__(self) -> str:
        totals = self.data.totals()
        lines = [line for file in self.data.files for line in (*_about(file), "")]
        lines += _aligned(
            (name.replace("_", " "), "not in the input" if total is None else f"{total:,}")
            for name, total in totals.items()
        )
        filled = self._filled()
        lines += ["", "Accounts that have each field:"]
        lines += _aligned(((field, f"{n:,}") for field, n in filled.items() if n), "  ")
        return "\n".join(lines)

    def _filled(self) -> dict[str, int]:
        frame = self.data.to_polars()
        return {field: frame[field].count() for field in FIELDS if field in frame}


def inspect(*paths: Any, **options: Any) -> Inspection:
    """Read files as `read` does, with the same arguments, and tell how it went."""
    return Inspection(read(*paths, **options))


def _about(file: FileSummary) -> list[str]:
    lines = [file.headline(), f"  {counted(file.records, 'record')} read, {file.skipped:,} skipped"]
    lines += [f"    {problem}" for problem in file.problems]
    if file.rows:
        lines.append("  Columns used:")
        lines += _aligned(((f, f"<- {listing(h)}") for f, h in file.columns.items()), "    ")
        ignored = f"Columns ignored: {listing(file.ignored, 200)}"
        lines += textwrap.wrap(ignored, 100, initial_indent="  ", subsequent_indent="    ")
    return lines


def _aligned(rows: Iterable[tuple[str, str]], indent: str = "") -> list[str]:
    return [f"{indent}{name:<19}{text}" for name, text in rows]
