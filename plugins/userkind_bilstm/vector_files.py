"""Word vectors from a word2vec, GloVe or fastText file, in text or binary, compressed or not."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors
from gensim.utils import open as open_file

from userkind.plugin import Array, UserkindError, folded

MAX_WORDS = 500_000  # such files list the commonest words first
_NUMBER = re.compile(rb"[-+\d.eE]+")
_FASTTEXT = (793712314).to_bytes(4, "little")


def read_vectors(path: Path) -> dict[str, Array]:
    """By folded word, in the file's order. Of two spellings, the one in lower case wins."""
    found: dict[str, Array] = {}
    try:
        for word, vector in islice(_entries(str(path.resolve())), MAX_WORDS):
            if word and ((key := folded(word)) == word or key not in found):
                found[key] = vector
        if not found:
            raise ValueError("it holds no vector")
    except Exception as error:  # gensim checks nothing, so any error may come
        raise UserkindError(
            f"{path} is not a whole word2vec, GloVe or fastText file ({str(error)[:100]}). Unpack "
            "a .zip first, and write gensim's own models out with save_word2vec_format."
        ) from None
    return found


def _entries(path: str) -> Iterator[tuple[str, Array]]:
    with open_file(path, "rb") as file:
        if file.peek(4).startswith(_FASTTEXT):
            yield from _of(load_facebook_vectors(path))
            return
        # gensim's parser of text stops at a tab, a second space or an empty line.
        lines = (cells for line in file if (cells := line.removeprefix(BOM_UTF8).split()))
        top = list(islice(lines, 2))
        has_header = len(top) == 2 == len(top[0]) and all(map(bytes.isdigit, top[0]))
        width = int(top.pop(0)[1]) if has_header else len(top[0]) - 1 if top else 0
        if has_header and not (len(top[0]) > width and all(map(_NUMBER.fullmatch, top[0][1:]))):
            load = KeyedVectors.load_word2vec_format
            yield from _of(load(path, binary=True, limit=MAX_WORDS, unicode_errors="replace"))
            return
        for cells in chain(top, lines):
            if not 0 < width <= len(cells):
                raise ValueError("a line lacks some of its numbers")
            word = b" ".join(cells[:-width]).decode(errors="replace")
            yield word, np.array(cells[-width:], np.float32)


def _of(table: KeyedVectors) -> Iterator[tuple[str, Array]]:
    return zip(table.index_to_key, table.vectors, strict=True)
