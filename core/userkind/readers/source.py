"""One input as lines of text, whether it is a file or a pipe, compressed or not."""

from __future__ import annotations

import io
import json
import os
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, Literal

from xopen import xopen

from userkind.errors import UserkindError, listing
from userkind.files import PathLike
from userkind.readers.summary import FileSummary

MAX_LINE = 1 << 30  # a JSON document may be one line
MAX_EXPANSION = 1000  # real exports shrink 5 to 50 times
_ANY_EXPANSION_UP_TO = 1 << 28
_BLOCK = 1 << 20
_SAMPLE = 200_000
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")

# A line may come first: a comment, or the tail of a record where a file was split by size.
_JSON_START = re.compile(r'\{|\[\s*["\]]|(?:[^\n]*\n)?[\s\[]*\{\s*"')

Kind = Literal["text", "json", "parquet", "workbook"]


class Source:
    """An open input, which can be read from its start any number of times."""

    def __init__(self, file: IO[bytes], summary: FileSummary) -> None:
        self.summary = summary
        self._file = file
        self._size = file.seek(0, os.SEEK_END)
        self._member = self._zipped_file()
        with self._unpacked() as stream:
            self._head = stream.read(_SAMPLE)

    def kind(self) -> Kind:
        head = self._head
        if head.startswith(b"PAR1"):
            return "parquet"
        if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return "workbook"
        start = head.decode(json.detect_encoding(head), "replace").lstrip()
        if not start:
            raise UserkindError(f"{self.summary.path} is empty.")
        return "json" if _JSON_START.match(start) else "text"

    def whole(self) -> IO[bytes]:
        """All the bytes, for formats that cannot be read as a stream."""
        with self._unpacked() as stream:
            return io.BytesIO(stream.read())

    def lines(self) -> Generator[str]:
        """The text, line by line, with the line ends as they are."""
        is_json = self.kind() == "json"
        encoding = json.detect_encoding(self._head) if is_json else self._table_encoding()
        self.summary.encoding = encoding
        with self._unpacked(progress=True) as stream:
            yield from io.TextIOWrapper(stream, encoding, errors="replace", newline="")
            if stream.raw.cut_short:
                self.summary.skip(0, "the compressed data is cut short, and the rest is lost.")

    def _table_encoding(self) -> str:
        # Only lines with more than ASCII say anything, and the first may come late.
        telling = bytearray()
        with self._unpacked() as stream:
            while len(telling) < _SAMPLE and (lines := stream.readlines(_BLOCK)):
                if not telling and b"\0" in lines[0]:
                    telling += b"".join(lines)
                else:
                    telling += b"".join(line for line in lines if not line.isascii())
        if not telling:
            return "utf-8"
        import chardet

        encoding = chardet.detect(telling, include_encodings=_ENCODINGS)["encoding"]
        if encoding is None:
            raise UserkindError(
                f"{self.summary.path} is not text, nor an Excel or Parquet file. "
                "Export it as CSV in UTF-8."
            )
        return encoding.lower()

    def _zipped_file(self) -> str | None:
        """The one file in a zip archive. A workbook is a zip archive too, and is left whole."""
        self._file.seek(0)
        if self._file.read(4) != b"PK\x03\x04":
            return None
        with self._damage_named(), zipfile.ZipFile(self._file) as archive:
            names = archive.namelist()
            self._check_expansion(sum(member.file_size for member in archive.infolist()))
        if "[Content_Types].xml" in names or "mimetype" in names:
            return None
        files = [n for n in names if not n.endswith("/") and not Path(n).name.startswith(".")]
        if len(files) != 1:
            raise UserkindError(
                f"{self.summary.path} holds {len(files)} files ({listing(files, 5)}). "
                "Unpack it, and name the ones to read."
            )
        return files[0]

    @contextmanager
    def _unpacked(self, *, progress: bool = False) -> Iterator[io.BufferedReader[_Metered]]:
        self._file.seek(0)
        with self._damage_named(), ExitStack() as stack:
            # A view of its own, as closing a decompressor closes what it reads.
            packed: Any = stack.enter_context(open(self._file.fileno(), "rb", closefd=False))
            packed.seek(0)
            if self._member:
                packed = stack.enter_context(zipfile.ZipFile(packed)).open(self._member)
            stream = stack.enter_context(xopen(packed, "rb", threads=0))
            bar = stack.enter_context(self._bar()) if progress and sys.stderr.isatty() else None
            yield io.BufferedReader(_Metered(stream, partial(self._advance, bar)), _BLOCK)

    def _bar(self) -> Any:
        from tqdm import tqdm

        name = Path(self.summary.path).name
        return tqdm(desc=name, total=self._size, unit="B", unit_scale=True, delay=1, leave=False)

    def _advance(self, bar: Any, unpacked: int, line: int) -> None:
        self._check_expansion(unpacked)
        if line > MAX_LINE:
            raise UserkindError(
                f"{self.summary.path} has a line of over 1 GiB. Save it with one record to a line."
            )
        if bar is not None:
            bar.update(os.lseek(self._file.fileno(), 0, os.SEEK_CUR) - bar.n)

    def _check_expansion(self, unpacked: int) -> None:
        if unpacked > max(_ANY_EXPANSION_UP_TO, self._size * MAX_EXPANSION):
            raise UserkindError(
                f"{self.summary.path} unpacks to over {MAX_EXPANSION:,} times its size. "
                "If you trust it, unpack it first."
            )

    @contextmanager
    def _damage_named(self) -> Iterator[None]:
        try:
            yield
        except UserkindError:
            raise
        except Exception as error:  # each decompressor has error classes of its own
            raise UserkindError(
                f"{self.summary.path} is damaged or cut short ({error}). Copy or export it again."
            ) from error


class _Metered(io.RawIOBase):
    """Tells `watch` how many bytes it has passed on, in all and since the last line end."""

    def __init__(self, stream: Any, watch: Callable[[int, int], None]) -> None:
        self.cut_short = False
        self._stream, self._watch = stream, watch
        self._total = self._line = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = b"" if self.cut_short else self._stream.read1(len(buffer))
        except EOFError:  # a collector that is killed leaves its file so, and the rest is sound
            data, self.cut_short = b"", True
        buffer[: len(data)] = data
        self._total += len(data)
        self._line = 0 if b"\n" in data or b"\r" in data else self._line + len(data)
        self._watch(self._total, self._line)
        return len(data)


@contextmanager
def opened(path: PathLike, *, strict: bool) -> Iterator[Source]:
    """Open a file, or standard input for `-`."""
    name = os.fspath(path)
    with ExitStack() as stack:
        try:
            file = sys.stdin.buffer if name == "-" else stack.enter_context(Path(name).open("rb"))
        except OSError as error:
            fix = "Name the files in it." if Path(name).is_dir() else "Check the path."
            raise UserkindError(f"Cannot read {name}: {error.strerror}. {fix}") from None
        if name == "-" or not file.seekable():
            spool = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(file, spool)
            file = spool
        yield Source(file, FileSummary("stdin" if name == "-" else name, strict))
