"""One input as bytes, whether it is compressed or not."""

import codecs
import io
import json
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, Literal

from xopen import xopen

from userkind.errors import UserkindError, listing
from userkind.files import PathLike, encoding_of
from userkind.progress import byte_progress
from userkind.readers.inputs import Input, at_hand
from userkind.readers.summary import FileSummary

MAX_EXPANSION = 1000  # real exports shrink 5 to 50 times
MAX_WHOLE = 1 << 30  # of a file that can only be read in one piece
STEP = 1 << 18
_ANY_EXPANSION_UP_TO = 1 << 28
_ZIP = b"PK\x03\x04"

# A line may come first: a comment, or the tail of a record where a file was split by size.
_JSON_START = re.compile(r'\{|\[\s*["\]]|(?:[^\n]*\n)?[\s\[]*\{\s*"')

Kind = Literal["text", "json", "parquet", "workbook"]


class Source:
    """An input that is open and unpacked, to be read once. UTF-16 comes out as UTF-8."""

    def __init__(
        self, file: IO[bytes], stream: Any, summary: FileSummary, show: Callable[[int], object]
    ) -> None:
        self.summary, self.file, self._show = summary, file, show
        self.is_packed = stream is not file
        self._stream = stream
        self._unpacked = 0
        self._decoder: codecs.IncrementalDecoder | None = None
        self.head = self._raw()
        if (encoding := json.detect_encoding(self.head)).startswith(("utf-16", "utf-32")):
            summary.encoding = encoding
            self._decoder = codecs.getincrementaldecoder(encoding)("replace")
            self.head = self._decoder.decode(self.head).encode()
        self._unread = self.head

    def kind(self) -> Kind:
        if self.head.startswith(b"PAR1"):
            return "parquet"
        if self.head.startswith((_ZIP, b"\xd0\xcf\x11\xe0")):
            return "workbook"
        if not (start := self.head.decode("utf-8-sig", "replace").lstrip()):
            raise UserkindError(f"{self.summary.path} is empty.")
        return "json" if _JSON_START.match(start) else "text"

    def read(self) -> bytes:
        """The next `STEP` or so of bytes, or none at the end."""
        if self._unread:
            head, self._unread = self._unread, b""
            return head
        raw = self._raw()
        return self._decoder.decode(raw, final=not raw).encode() if self._decoder else raw

    def whole(self) -> bytes:
        content = io.BytesIO()
        while content.write(self.read()):
            if content.tell() > MAX_WHOLE:
                raise UserkindError(f"{self.summary.path} is over {MAX_WHOLE >> 30} GiB. Split it.")
        return content.getvalue()

    def seekable(self) -> IO[bytes]:
        """All of it, for a library to read by itself."""
        if self.is_packed:
            return io.BytesIO(self.whole())
        self.file.seek(0)
        return self.file

    def table_text(self) -> bytes:
        return as_utf_8(self.whole(), self.summary)

    def _raw(self) -> bytes:
        """Up to where a collector that was killed left its file."""
        steps: list[bytes] = []
        # The step that meets a cut loses what it had unpacked, so a decompressor's are small.
        step, room = io.DEFAULT_BUFFER_SIZE if self.is_packed else STEP, STEP
        with _damage_named(self.summary):
            try:
                while room and (data := self._stream.read1(min(step, room))):
                    steps.append(data)
                    room -= len(data)
            except EOFError:
                if not (self._unpacked or steps):
                    raise
                self._stream = io.BytesIO()
                self.summary.skip(0, "the compressed data is cut short, and the rest is lost.")
        self._unpacked += STEP - room
        check_expansion(self._unpacked, self.summary)
        self._show(self.file.tell())
        return b"".join(steps)


def as_utf_8(content: bytes, summary: FileSummary) -> bytes:
    """From any encoding that a spreadsheet saves in."""
    if (encoding := encoding_of(content)) is None:
        raise UserkindError(
            f"{summary.path} is not text, nor an Excel or Parquet file. Export it as CSV in UTF-8."
        )
    summary.encoding = summary.encoding or encoding.lower()
    if encoding in ("ascii", "utf-8"):
        return content
    return content.decode(encoding, "replace").encode()


def lines_of(text: bytes) -> Iterator[str]:
    """With their ends as they are."""
    return io.TextIOWrapper(io.BytesIO(text), "utf-8", "replace", newline="")


@contextmanager
def opened(given: PathLike | Input, *, strict: bool) -> Iterator[Source]:
    with ExitStack() as stack:
        found = stack.enter_context(at_hand(given))
        summary = FileSummary(found.name, strict, size=found.size, sha256=found.sha256)
        file = stack.enter_context(found.open())
        show = stack.enter_context(byte_progress(Path(found.name).name, found.size))
        with _damage_named(summary):
            content: Any = _unzipped(file, summary)
            stream = stack.enter_context(xopen(content, "rb", threads=0))
        yield Source(file, stream, summary, show)


def _unzipped(file: IO[bytes], summary: FileSummary) -> IO[bytes]:
    """The one file in a zip archive, or else `file`. A workbook is an archive that stays whole."""
    file.seek(0)
    if file.read(len(_ZIP)) == _ZIP:
        archive = zipfile.ZipFile(file)
        check_expansion(sum(member.file_size for member in archive.infolist()), summary)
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


def check_expansion(unpacked: int, summary: FileSummary, share: float = 1) -> None:
    """`unpacked` bytes came of this `share` of the file."""
    if unpacked > max(_ANY_EXPANSION_UP_TO, share * summary.size * MAX_EXPANSION):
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
