"""Word vectors from a word2vec, GloVe or fastText file, in text or binary, compressed or not."""

import logging
import re
import struct
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from io import BufferedReader
from itertools import chain, islice
from pathlib import Path

import numpy as np
from gensim.models.fasttext import load_facebook_vectors
from gensim.utils import open as open_file

from userkind.plugin import Array, UserkindError, encoding_of, folded

MAX_WORDS = 500_000  # such files list the commonest words first
MAX_WIDTH, MAX_LINE, MAX_WORD = 4096, 1 << 17, 1 << 12
MAX_EXPANSION, _ANY_EXPANSION_UP_TO = 50, 1 << 24  # real vectors shrink by half or two thirds

_NUMBER = re.compile(rb"(?i)[-+\d.,e]+|-?nan|-?inf")
_DECIMAL = re.compile(rb"[-+]?\d+\.\d+(?:[eE][-+]?\d+)?")
_FASTTEXT = (793712314).to_bytes(4, "little")
_LONGEST_NGRAM = 32

log = logging.getLogger("userkind")


def read_vectors(path: Path) -> dict[str, Array]:
    """By folded word, in the file's order. Of two spellings, the one in lower case wins."""
    found: dict[str, Array] = {}
    try:
        with open_file(str(path.resolve()), "rb") as file, np.errstate(all="ignore"):
            for word, vector in islice(_entries(_Stream(file, path)), MAX_WORDS):
                if word and ((key := folded(word)) == word or key not in found):
                    found[key] = vector
        if not found:
            raise ValueError("it holds no vector")
    except UserkindError:
        raise
    except Exception as error:  # gensim checks nothing, so any error may come
        raise UserkindError(
            f"{path} is not a whole word2vec, GloVe or fastText file ({str(error)[:100]}). Unpack "
            "a .zip first, and write gensim's own models out with save_word2vec_format."
        ) from None
    if damaged := sum("\ufffd" in word for word in found):
        log.warning("%s: %s of its words are not in UTF-8, and go unused.", path, f"{damaged:,}")
    return found


class _Stream:
    """An unpacked file, in which no count or missing delimiter makes a read go on without end."""

    def __init__(self, file: BufferedReader, path: Path) -> None:
        self.path, self._file = path, file
        self._room = max(_ANY_EXPANSION_UP_TO, MAX_EXPANSION * path.stat().st_size)

    def ahead(self) -> bytes:
        return self._file.peek(1)

    def lines(self) -> Iterator[bytes]:
        while line := self._counted(self._file.readline(MAX_LINE + 1)):
            if len(line) > MAX_LINE:
                raise ValueError(f"a line is over {MAX_LINE >> 10} KiB")
            yield line

    def take(self, size: int) -> bytes:
        if len(taken := self._counted(self._file.read(size))) < size:
            raise ValueError("it is cut short")
        return taken

    def word(self, end: bytes) -> bytes:
        word = b""
        while (byte := self.take(1)) != end:
            if len(word := word + byte) > MAX_WORD:
                raise ValueError(f"a word is over {MAX_WORD:,} bytes")
        return word

    def _counted(self, taken: bytes) -> bytes:
        self._room -= len(taken)
        if self._room < 0:
            raise UserkindError(
                f"{self.path} unpacks to over {MAX_EXPANSION} times its size. "
                "If you trust it, unpack it first."
            )
        return taken


def _entries(stream: _Stream) -> Iterator[tuple[str, Array]]:
    if not stream.ahead():
        return
    if stream.ahead().startswith(_FASTTEXT):
        _check_fasttext(stream)
        table = load_facebook_vectors(str(stream.path.resolve()))
        yield from zip(table.index_to_key, table.vectors, strict=True)
        return
    if (encoding := encoding_of(stream.ahead()[:4]) or "").lower().startswith("utf-16"):
        raise UserkindError(f"{stream.path} is in {encoding.upper()}. Save it again in UTF-8.")
    # gensim's parsers stop at a tab, a second space or an empty line, and trust the header.
    numbered = enumerate((line.removeprefix(BOM_UTF8).split() for line in stream.lines()), 1)
    lines = ((number, cells) for number, cells in numbered if cells)
    number, top = next(lines, (0, []))
    if not (len(top) == 2 and all(map(bytes.isdigit, top))):
        yield from _text(chain([(number, top)], lines), _checked_width(len(top) - 1))
        return
    count, width = int(top[0]), _checked_width(int(top[1]))
    # By two cells, since binary numbers may start with a digit and the end of a line.
    last = stream.ahead().lstrip().partition(b"\n")[0].split()[1:][-2:]
    is_text = len(last) >= min(width, 2) and all(map(_NUMBER.fullmatch, last))
    yield from _text(lines, width) if is_text else _binary(stream, count, width)


def _text(lines: Iterable[tuple[int, list[bytes]]], width: int) -> Iterator[tuple[str, Array]]:
    for number, cells in lines:
        word = cells[:-width]
        # A few words of GloVe's hold spaces.
        if len(cells) < width or (word[1:] and _DECIMAL.fullmatch(word[-1])):
            raise ValueError(f"line {number} does not have the {width} numbers of the first")
        try:
            yield b" ".join(word).decode(errors="replace"), np.array(cells[-width:], np.float32)
        except ValueError:
            raise ValueError(f"line {number} is not a word, then numbers such as 0.25") from None


def _checked_width(width: int) -> int:
    if not 0 < width <= MAX_WIDTH:
        raise ValueError(f"a vector has from 1 to {MAX_WIDTH:,} numbers, with spaces between")
    return width


def _binary(stream: _Stream, count: int, width: int) -> Iterator[tuple[str, Array]]:
    for _ in range(count):
        word = stream.word(b" ").lstrip(b"\n").decode(errors="replace")
        yield word, np.frombuffer(stream.take(4 * width), "<f4")


def _check_fasttext(stream: _Stream) -> None:
    """That it holds all that it declares: gensim never ends on a file that is cut short."""
    width, buckets, shortest, longest = struct.unpack("<8xi28x3i12x", stream.take(64))
    listed, words, pruned = struct.unpack("<2i12xq", stream.take(28))
    if listed != words or pruned > 0:
        raise ValueError("it is a classifier, or is quantised")
    for _ in range(words):
        stream.word(b"\0")
        stream.take(9)
    shape = struct.unpack("<x2q", stream.take(17))
    in_range = min(words, buckets, shortest, longest) >= 0 and longest <= _LONGEST_NGRAM
    if shape != (words + buckets, _checked_width(width)) or not in_range:
        raise ValueError("its header does not match its vectors")
    for _ in range(words + buckets):
        stream.take(4 * width)
