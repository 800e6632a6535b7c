"""One input as bytes or lines of text, whether it is a file or a pipe, compressed or not."""

import hashlib
import io
import json
import os
import re
import shutil
import sys
import tempfile
import zipfile
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal

from pydantic import BaseModel
from xopen import xopen

from userkind.errors import UserkindError, listing
from userkind.fields import DATA_URL, field_name
from userkind.files import PathLike, encoding_of
from userkind.progress import byte_progress
from userkind.readers import json_text
from userkind.readers.summary import FileSummary

MAX_EXPANSION = 1000  # real exports shrink 5 to 50 times
_ANY_EXPANSION_UP_TO = 1 << 28
_BLOCK, _LINES_BLOCK = 1 << 18, 1 << 24
_ZIP = b"PK\x03\x04"

# A line may come first: a comment, or the tail of a record where a file was split by size.
_JSON_START = re.compile(r'\{|\[\s*["\]]|(?:[^\n]*\n)?[\s\[]*\{\s*"')

Kind = Literal["text", "json", "parquet", "workbook"]


class Source:
    """An input that is open and unpacked, to be read once."""

    def __init__(self, stream: io.BufferedReader, summary: FileSummary) -> None:
        self.summary = summary
        self._stream = stream
        self._head = stream.peek()

    def kind(self) -> Kind:
        head = self._head
        if head.startswith(b"PAR1"):
            return "parquet"
        if head.startswith((_ZIP, b"\xd0\xcf\x11\xe0")):
            return "workbook"
        start = head.decode(json.detect_encoding(head), "replace").lstrip()
        if not start:
            raise UserkindError(f"{self.summary.path} is empty.")
        return "json" if _JSON_START.match(start) else "text"

    def whole(self) -> bytes:
        return self._stream.read()

    def json_lines(self) -> Iterator[str]:
        """A stream of lines, as most of a platform's records is never kept."""
        self.summary.encoding = json.detect_encoding(self._head)
        return io.TextIOWrapper(self._stream, self.summary.encoding, "replace", newline="")

    def json_blocks(self) -> Iterator[tuple[int, bytes]] | None:
        """Of JSON Lines in UTF-8: many whole lines at a time, with the number of the first."""
        is_utf_8 = json.detect_encoding(self._head).startswith("utf-8")
        start = self._head.decode("utf-8-sig", "replace").split("\n")
        is_lines = json_text.is_lines(start) or (len(start) == 1 and start[0].startswith("{"))
        if not (is_utf_8 and is_lines and len(self._head) == _BLOCK):
            return None
        self.summary.encoding, self.summary.format = "utf-8", "JSON Lines"
        return self._blocks()

    def _blocks(self) -> Iterator[tuple[int, bytes]]:
        line = 1
        while block := self._stream.read(_LINES_BLOCK) + self._stream.readline():
            yield line, block
            line += block.count(b"\n")

    def table_text(self) -> bytes:
        """In UTF-8, from any encoding that a spreadsheet saves in."""
        content = self.whole()
        if (encoding := encoding_of(content)) is None:
            raise UserkindError(
                f"{self.summary.path} is not text, nor an Excel or Parquet file. "
                "Export it as CSV in UTF-8."
            )
        self.summary.encoding = encoding.lower()
        return (
            content
            if encoding in ("ascii", "utf-8")
            else content.decode(encoding, "replace").encode()
        )


def lines_of(text: bytes) -> Iterator[str]:
    """With their ends as they are."""
    return io.TextIOWrapper(io.BytesIO(text), "utf-8", "replace", newline="")


@dataclass(frozen=True)
class Memory:
    """A frame or a list of records, written out so that it is read just as a file is."""

    name: str
    content: bytes

    @classmethod
    def of(cls, data: Any) -> "Memory":
        if hasattr(data, "write_parquet"):
            data.write_parquet(buffer := io.BytesIO())
            return cls("the frame", buffer.getvalue())
        if hasattr(data, "to_csv"):
            pictures = (name for name in data.columns if field_name(str(name)) == "image")
            data = data.assign(
                **{name: data[name].map(_plain, na_action="ignore") for name in pictures}
            )
            return cls("the frame", data.to_csv(index=False).encode())
        return cls(
            "the list", "\n".join(json.dumps(item, default=_plain) for item in data).encode()
        )


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return DATA_URL + b64encode(value).decode()
    return dict(value) if isinstance(value, BaseModel | Mapping) else str(value)


@contextmanager
def opened(path: PathLike | Memory, *, strict: bool) -> Iterator[Source]:
    """Open a file, or standard input for `-`."""
    name = path.name if isinstance(path, Memory) else os.fspath(path)
    summary = FileSummary("stdin" if name == "-" else name, strict)
    with ExitStack() as stack:
        file = io.BytesIO(path.content) if isinstance(path, Memory) else _seekable(name, stack)
        if isinstance(path, Memory) or file.name != name:  # it cannot be read again
            file.seek(0)
            summary.sha256 = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
        summary.size = size = file.seek(0, os.SEEK_END)
        show = stack.enter_context(byte_progress(Path(summary.path).name, size))

        def watch(unpacked: int) -> None:
            _check_expansion(unpacked, size, summary)
            show(file.tell())

        with _damage_named(summary):
            content: Any = _unzipped(file, size, summary)
            stream = stack.enter_context(xopen(content, "rb", threads=0))
        yield Source(io.BufferedReader(_Unpacking(stream, summary, watch), _BLOCK), summary)


def _seekable(name: str, stack: ExitStack) -> IO[bytes]:
    try:
        file = sys.stdin.buffer if name == "-" else stack.enter_context(open(name, "rb"))  # noqa: PTH123, SIM115
    except OSError as error:
        fix = "Name the files in it." if Path(name).is_dir() else "Check the path."
        raise UserkindError(f"Cannot read {name}: {error.strerror}. {fix}") from None
    if name != "-" and file.seekable():
        return file
    spool = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(file, spool)
    return spool


def _unzipped(file: IO[bytes], size: int, summary: FileSummary) -> IO[bytes]:
    """The one file in a zip archive, or else `file`. A workbook is an archive that stays whole."""
    file.seek(0)
    if file.read(len(_ZIP)) == _ZIP:
        archive = zipfile.ZipFile(file)
        _check_expansion(sum(member.file_size for member in archive.infolist()), size, summary)
        names = archive.namelist()
        if "[Content_Types].xml" not in names and "mimetype" not in names:
            files = [n for n in names if not n.endswith("/") and not Path(n).name.startswith(".")]
            if len(files) != 1:
                raise UserkindError(
                    f"{summary.path} holds {len(files)} files ({listing(files, 5)}). "
                    "Unpack it, and name the ones to read."
                )
            return archive.open(files[0])
    file.seek(0)
    return file


def _check_expansion(unpacked: int, size: int, summary: FileSummary) -> None:
    if unpacked > max(_ANY_EXPANSION_UP_TO, size * MAX_EXPANSION):
        raise UserkindError(
            f"{summary.path} unpacks to over {MAX_EXPANSION:,} times its size. "
            "If you trust it, unpack it first."
        )


@contextmanager
def _damage_named(summary: FileSummary) -> Iterator[None]:
    try:
        yield
    except UserkindError:
        raise
    except Exception as error:  # each decompressor has error classes of its own
        raise UserkindError(
            f"{summary.path} is damaged or cut short ({error}). Copy or export it again."
        ) from error


class _Unpacking(io.RawIOBase):
    """A decompressor's output, up to where a collector that was killed left its file."""

    def __init__(self, stream: Any, summary: FileSummary, watch: Callable[[int], None]) -> None:
        self._stream, self._summary, self._watch = stream, summary, watch
        self._total = 0
        self._cut_short = False
        # The step that meets a cut loses what it had unpacked, so a decompressor's are small.
        self._step = (
            _LINES_BLOCK
            if type(stream) is io.BufferedReader and isinstance(stream.raw, io.FileIO)
            else io.DEFAULT_BUFFER_SIZE
        )

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        filled = 0
        with _damage_named(self._summary):
            try:
                while not self._cut_short and (
                    data := self._stream.read1(min(len(buffer) - filled, self._step))
                ):
                    buffer[filled : filled + len(data)] = data
                    filled += len(data)
            except EOFError:
                if not self._total + filled:
                    raise
                self._cut_short = True
                self._summary.skip(0, "the compressed data is cut short, and the rest is lost.")
        self._total += filled
        self._watch(self._total)
        return filled
