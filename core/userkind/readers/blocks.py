"""Cuts a text into blocks of whole records. Where it cuts depends on the text alone."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from userkind.errors import UserkindError
from userkind.readers.source import MAX_WHOLE, Source

# A block ends soon after it has as many of either.
BYTES, LINES, CELLS = 1 << 25, 100_000, 4_000_000


@dataclass(frozen=True)
class Block:
    """Its `chunks` stay apart, since a worker passes over the blocks of the others."""

    line: int
    chunks: list[bytes]
    is_last: bool

    def text(self) -> bytes:
        return b"".join(self.chunks)

    def lines(self) -> Iterator[bytes]:
        """Without a copy of the whole, for which the system takes as long as parsing does."""
        begun: list[bytes] = []
        for chunk in self.chunks:
            for line in io.BytesIO(chunk):
                if not line.endswith(b"\n"):
                    begun.append(line)
                elif begun:
                    yield b"".join([*begun, line])
                    begun = []
                else:
                    yield line
        yield b"".join(begun)


def rows_of(width: int) -> int:
    """How many rows make a block, in a table with so many columns."""
    return min(LINES, CELLS // max(width, 1))


def blocks(
    source: Source, cut: Callable[[list[bytes], bytes], int | None], width: int = 1
) -> Iterator[Block]:
    """`cut` takes a block's chunks and the next one, and finds where a record ends in that."""
    most_lines = rows_of(width)
    newline = ord("\r" if b"\r" in source.head and b"\n" not in source.head else "\n")

    def count(chunk: bytes) -> int:
        return int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == newline))

    chunks: list[bytes] = []
    line, size, lines = 1, 0, 0
    chunk = source.read()
    while chunk:
        following = source.read()
        if following and (size >= BYTES or lines >= most_lines) and (end := cut(chunks, chunk)):
            yield Block(line, [*chunks, chunk[:end]], is_last=False)
            line += lines + count(chunk[:end])
            chunks, chunk, size, lines = [], chunk[end:], 0, 0
        chunks.append(chunk)
        size, lines, chunk = size + len(chunk), lines + count(chunk), following
        if size > MAX_WHOLE:
            raise UserkindError(
                f"{source.summary.at(line)}: over {MAX_WHOLE >> 30} GiB would have to be read as "
                "one record. Save it with a record on each line, as JSON Lines."
            )
    yield Block(line, chunks, is_last=True)
