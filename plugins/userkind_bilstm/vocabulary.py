"""The words that a model knows, and their vectors: from files, or learned from the accounts."""

from __future__ import annotations

import logging
import sys
from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import simplemma
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer
from sklearn.utils.extmath import randomized_svd

from userkind.plugin import Array, Digests, State, UserkindError, tokens

log = logging.getLogger("userkind")

_CORPUS_TOKENS = 20_000_000  # shared out among the accounts


def vocabulary(
    accounts: Sequence[Sequence[str]], options: Any, paths: Mapping[str, Path], seed: int
) -> State:
    """`words` gives each form the row of its lemma in `vectors`, whose row 0 is for padding."""
    lemma = _lemmatiser(options)
    share = max(_CORPUS_TOKENS // max(len(accounts), 1), 32)
    every = (chain.from_iterable(map(tokens, texts)) for texts in accounts)
    forms = [list(map(sys.intern, islice(own, share))) for own in every]
    counts = Counter(chain.from_iterable(forms))
    if "vectors" in paths:
        vectors = _from_file(paths["vectors"])
    else:
        vectors = _learned([list(filter(None, map(lemma, own))) for own in forms], options, seed)
    emoji = _from_file(paths["emoji"]) if "emoji" in paths else {}
    vectors = vectors | emoji

    rows: dict[str, int] = {}
    words: dict[str, int] = {}
    # The file's other words serve the accounts that are still to come.
    for form in chain(emoji, (form for form, _ in counts.most_common()), vectors):
        if len(words) == options.vocabulary:
            break
        if (base := lemma(form)) and (form in counts or tokens(form) == [form]):
            spellings = (base, form, base.removeprefix("#"))
            if known := next((word for word in spellings if word in vectors), None):
                words[form] = rows.setdefault(known, len(rows) + 1)
    if "vectors" in paths:
        _report(paths["vectors"], {form: n for form, n in counts.items() if lemma(form)}, words)
    return {"words": Digests.table(words), "vectors": _table(vectors[word] for word in rows)}


def _report(path: Path, counts: Mapping[str, int], known: Container[str]) -> None:
    covered, total = sum(n for form, n in counts.items() if form in known), sum(counts.values())
    if total and not covered:
        raise UserkindError(f"{path} has none of the accounts' words. Is it of another language?")
    log.info("%s: vectors for %.0f%% of the accounts' words", path, 100 * covered / (total or 1))


def _from_file(path: Path) -> dict[str, Array]:
    from userkind_bilstm.vector_files import read_vectors  # gensim takes a second to import

    return read_vectors(path)


def _lemmatiser(options: Any) -> Callable[[str], str]:
    """Gives a form's lemma, or nothing for a stop word."""
    language, dropped = options.lemmas, ENGLISH_STOP_WORDS if options.stop_words else ()

    @cache
    def lemma(form: str) -> str:
        if form in dropped:
            return ""
        return simplemma.lemmatize(form, language).lower() if language and form.isalpha() else form

    try:
        lemma("lemmas")
    except ValueError:
        raise UserkindError(
            f'There are no lemmas for "{language}". Give a code such as "en", or false.'
        ) from None
    return lemma


def _learned(accounts: list[list[str]], options: Any, seed: int) -> dict[str, Array]:
    """Latent semantic analysis, which brings together the words that like accounts use.

    For telling accounts apart it is as good as word2vec with a wide window, in 3% of the time.
    """
    weigher = TfidfVectorizer(
        analyzer=list,
        min_df=2,
        max_features=options.vocabulary,
        sublinear_tf=True,
        dtype=np.float32,
    )
    try:
        weights = weigher.fit_transform(accounts)
    except ValueError:  # no two accounts share a word
        return {}
    _, sizes, axes = randomized_svd(weights, options.dimensions, random_state=seed)
    return dict(zip(weigher.get_feature_names_out(), axes.T * sizes**0.5, strict=True))


def _table(vectors: Iterable[Array]) -> np.ndarray:
    """Vectors from different sources at one width and length."""
    listed = list(vectors)
    table = np.zeros((len(listed) + 1, max(map(len, listed), default=1)), np.float32)
    for row, vector in zip(table[1:], listed, strict=True):
        row[: len(vector)] = np.nan_to_num(vector, posinf=0, neginf=0)
    lengths = np.maximum(np.linalg.norm(table, axis=1, keepdims=True), 1e-9)
    scaled: Array = table / lengths * table.shape[1] ** 0.5
    return scaled.astype(np.float16)
