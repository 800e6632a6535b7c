"""Whether an input is large, told from a sample of it."""

import re
from collections.abc import Sequence
from math import ceil

from userkind.readers.inputs import Input
from userkind.readers.source import STEP, opened
from userkind.readers.typed_tables import parquet_rows

# Below both, it fits in about a gigabyte and is done before other processes would pay.
RECORDS, BYTES = 300_000, 1 << 27
_RECORDS_EACH, _BYTES_EACH = 50_000, 1 << 25
_WIDTH = 40  # a longer row counts as several
_SAMPLE = 8  # steps
_TINY = 1 << 16  # bytes, even of the best packed
_BETWEEN_OBJECTS = re.compile(rb"\}[\s,]*\{")


def worth_workers(inputs: Sequence[Input]) -> int:
    """How many processes it could keep busy, or 0 if it is small."""
    total = sum(given.size for given in inputs)
    if total < _TINY:
        return 0
    largest = max(inputs, key=lambda given: given.size)
    records, unpacked = (amount * total / largest.size for amount in _amounts(largest))
    if records < RECORDS and unpacked < BYTES:
        return 0
    return ceil(max(records / _RECORDS_EACH, unpacked / _BYTES_EACH))


def _amounts(given: Input) -> tuple[float, float]:
    """Its records, and its bytes once it is unpacked."""
    with opened(given, strict=False) as source:
        if (kind := source.kind()) == "parquet":
            return parquet_rows(source), given.size * 3
        if kind == "workbook":
            return 0, given.size
        sample = b"".join(source.read() for _ in range(_SAMPLE))
        scale = given.size / source.file.tell() if len(sample) >= STEP else 1
    if kind == "json":
        return len(_BETWEEN_OBJECTS.findall(sample)) * scale, len(sample) * scale
    lines = max(map(sample.count, (b"\n", b"\r")))
    cells = max(map(sample.count, (b",", b";", b"\t")))
    return max(lines, cells / _WIDTH) * scale, len(sample) * scale
