"""`inspect`: what the input was taken for, before any model sees it."""

import textwrap
from collections.abc import Iterable
from typing import Any

from userkind.errors import listing
from userkind.readers.archive import Archive
from userkind.readers.dataset import Dataset
from userkind.readers.scanning import scanned
from userkind.readers.summary import FileSummary, counted

_SHOWN = (
    *("path", "format", "encoding", "readers", "rows", "columns", "ignored"),
    *("records", "skipped", "problems"),
)


class Inspection:
    """How each file was read, and what they hold together. `print` it, or take `to_dict()`."""

    def __init__(self, data: Dataset | Archive) -> None:
        archive = Archive.of(data)
        self._files, self._totals, self._filled = archive.files, archive.totals(), archive.filled()

    def to_dict(self) -> dict[str, Any]:
        files = [{key: getattr(file, key) for key in _SHOWN} for file in self._files]
        return {"files": files, "totals": self._totals, "fields": self._filled}

    def __str__(self) -> str:
        lines = [line for file in self._files for line in (*_about(file), "")]
        lines += _aligned(
            (name.replace("_", " "), "not in the input" if total is None else f"{total:,}")
            for name, total in self._totals.items()
        )
        lines += ["", "Accounts that have each field:"]
        lines += _aligned(((field, f"{n:,}") for field, n in self._filled.items() if n), "  ")
        return "\n".join(lines)


def inspect(*paths: Any, **options: Any) -> Inspection:
    """Read files as `scan` does, with the same arguments, and tell how it went."""
    with scanned(*paths, **options) as archive:
        return Inspection(archive)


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
