"""Word vectors from a word2vec, GloVe or fastText file, in text or binary, compressed or not."""

import re
from pathlib import Path

from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors
from gensim.utils import open as open_file

from userkind.plugin import Array, UserkindError, folded

MAX_WORDS = 500_000  # such files list the commonest words first
_FASTTEXT = (793712314).to_bytes(4, "little")


def read_vectors(path: Path) -> dict[str, Array]:
    """By folded word, in the file's order. Of two spellings, the one in lower case wins."""
    try:
        table = _loaded(str(path.resolve()))
    except Exception as error:  # gensim checks nothing, so any error may come
        raise UserkindError(
            f"{path} is not a whole word2vec, GloVe or fastText file ({str(error)[:100]})."
        ) from None
    found: dict[str, Array] = {}
    for word, vector in zip(table.index_to_key[:MAX_WORDS], table.vectors, strict=False):
        if word and ((key := folded(word)) == word or key not in found):
            found[key] = vector
    return found


def _loaded(path: str) -> KeyedVectors:
    with open_file(path, "rb") as file:
        first, second = file.readline(1 << 16), file.readline(1 << 16)
    if first.startswith(_FASTTEXT):
        return load_facebook_vectors(path)
    header = re.fullmatch(rb"\d+ (\d+)\s*", first)
    numbers = rb"\S+(?: [-+\d.eE]+){%d}\s*"
    binary = bool(header and not re.fullmatch(numbers % int(header[1]), second))
    table = KeyedVectors.load_word2vec_format(
        path, binary=binary, no_header=not header, limit=MAX_WORDS, unicode_errors="replace"
    )
    if not table.vectors.size:
        raise ValueError("it holds no vector")
    return table
