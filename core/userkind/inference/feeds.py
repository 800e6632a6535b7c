"""Turns accounts into a graph's input tensors: stock inputs, and Python extractors' outputs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import UnionType
from typing import Any, Union, get_args, get_origin
from unicodedata import normalize

import numpy as np
from pydantic import BaseModel, ValidationError

from userkind.accounts import Accounts, is_missing
from userkind.errors import UserkindError, blaming
from userkind.fields import items_in
from userkind.inference.encoding import encode
from userkind.plugin import Backbone, Bag, Dense, Extractor, Graph, Segments, Sequences, Tensor

Feed = dict[str, np.ndarray]

# More characters add nothing, and would let a few rows fill the memory. Names take the most work.
MAX_CHARACTERS = 2_000
_SHORTER = {"name": 200, "handle": 200}


class NotFinite(ValueError):
    """An output of the right shape, with a value that is no number."""


def stock_feed(accounts: Accounts, inputs: Mapping[str, str]) -> Feed:
    return {
        field: _code_points(accounts, field) if kind == "text" else accounts.numbers(field)
        for field, kind in inputs.items()
    }


def most_characters(field: str) -> int:
    return _SHORTER.get(field, MAX_CHARACTERS)


def _code_points(accounts: Accounts, field: str) -> np.ndarray:
    most = most_characters(field)
    # Cut twice, since normalising takes time and can make eighteen characters of one.
    rows = [normalize("NFKC", t[:most])[:most].replace("\0", " ") for t in accounts.texts(field)]
    joined = "\0".join(rows) + "\0"
    return np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), "<i4")


def input_rows(
    extractor: Extractor, accounts: Accounts, schema: type[BaseModel] | None = None
) -> tuple[list[int], list[Any]]:
    """The places of the accounts that have an extractor's input, and that input."""
    schema = schema or extractor.Input
    declared = schema.model_fields
    required = {name for name, field in declared.items() if field.is_required()}
    columns = [_column(accounts, name, extractor.max_posts) for name in declared]
    for place, field in enumerate(declared.values()):
        if _is_listed(field.annotation):  # which a table's cell holds as text
            columns[place] = [items_in(v) if v and type(v) is str else v for v in columns[place]]
    places, rows = [], []
    for place, values in enumerate(zip(*columns, strict=True)):
        given = {name: v for name, v in zip(declared, values, strict=True) if not is_missing(v)}
        if not given or not required <= given.keys():
            continue
        try:
            rows.append(schema.model_validate(given))
        except ValidationError as error:
            problem = error.errors()[0]
            raise UserkindError(
                f"The extractor {extractor.name} cannot read {problem['loc'][0]} "
                f'"{problem["input"]}": {problem["msg"]}. Fix the value, or leave it empty.'
            ) from None
        places.append(place)
    return places, rows


def _is_listed(annotation: Any) -> bool:
    options = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [annotation]
    kinds = [get_origin(option) or option for option in options]
    return str not in kinds and any(kind in (list, tuple, set) for kind in kinds)


def known_rows(extractor: Extractor, accounts: Accounts) -> tuple[list[int], list[Any]]:
    """Those of `input_rows` that a fitted extractor can make something of."""
    pairs = zip(*input_rows(extractor, accounts), strict=True)
    with blaming(f"extractor {extractor.name}"):
        known = {place: row for place, row in pairs if extractor.knows(row)}
    return list(known), list(known.values())


def _column(accounts: Accounts, name: str, max_posts: int) -> list[Any]:
    if name in ("id", "handle"):  # pandas makes 7.0 of 7 in a column that has a gap
        return accounts.texts(name)
    if name != "posts":
        return accounts.values(name)
    return [own[:max_posts] for own in accounts.timelines()]


def declare(g: Graph, instance: str, extractor: Extractor) -> Tensor | list[Bag]:
    """The graph inputs that `python_feed` fills."""
    if isinstance(extractor.output, Dense):
        return g.input(f"{instance}:values", np.float32, "accounts", extractor.output.width)
    indices, weights, last = (
        g.input(f"{instance}:{part}", dtype, f"{instance} length") for part, dtype in _SPARSE_PARTS
    )
    return [Bag(Segments(last), [indices], weights)]


_SPARSE_PARTS = (("indices", np.int32), ("weights", np.float32), ("last", np.bool_))


def python_feed(instance: str, extractor: Extractor, accounts: Accounts) -> Feed:
    """Run `transform`, and check its result against what the extractor declared."""
    if isinstance(extractor.output, Sequences):
        parts = in_pieces(sequences(extractor, accounts), extractor.output.piece)
        return {f"{instance}:{name}": part for name, part in parts.items()}
    places, rows = known_rows(extractor, accounts)
    width = extractor.output.width
    with blaming(f"extractor {extractor.name}"):
        if isinstance(extractor.output, Dense):
            values = np.full((len(accounts), width), np.nan, np.float32)
            if rows and isinstance(extractor, Backbone):
                for place, vector in zip(places, encode(extractor, rows), strict=True):
                    values[place] = np.nan if vector is None else vector
            elif rows:
                values[places] = _checked_dense(extractor.transform(rows), len(rows), width)
            return {f"{instance}:values": values}
        found = dict(zip(places, extractor.transform(rows) if rows else [], strict=True))
        arrays = _checked_sparse([found.get(place, {}) for place in range(len(accounts))], width)
    return {
        f"{instance}:{name}": part for (name, _), part in zip(_SPARSE_PARTS, arrays, strict=True)
    }


def sequences(extractor: Extractor, accounts: Accounts) -> list[np.ndarray]:
    """Each account's indices, of which one that lacks the input has none."""
    output, (places, rows) = extractor.output, known_rows(extractor, accounts)
    assert isinstance(output, Sequences)
    found = [np.empty(0, np.int64)] * len(accounts)
    width = output.width
    with blaming(f"extractor {extractor.name}"):
        for place, given in zip(places, extractor.transform(rows) if rows else [], strict=True):
            if (own := np.asarray(given)).size:
                _check_indices(own, width)
                found[place] = own[: output.longest]
    return found


def in_pieces(sequences: Sequence[np.ndarray], piece: int) -> Feed:
    """`indices` has a row for each piece, and `owners` the place of the account that it is of."""
    cut = [
        (owner, own[start : start + piece])
        for owner, own in enumerate(sequences)
        for start in range(0, len(own), piece)
    ] or [(0, np.zeros(1, np.int64))]  # a graph takes no empty batch
    lengths = np.array([len(part) for _, part in cut], np.int64)
    indices = np.zeros((len(cut), lengths.max()), np.int64)
    indices[np.arange(lengths.max()) < lengths[:, None]] = np.concatenate([p for _, p in cut])
    return {
        "indices": indices,
        "lengths": lengths,
        "owners": np.array([owner for owner, _ in cut], np.int64),
        "present": np.array([len(own) > 0 for own in sequences]),
    }


def _check_indices(indices: np.ndarray, width: int) -> None:
    whole = indices.ndim == 1 and indices.dtype.kind in "iu"
    if not whole or indices.min() < 0 or indices.max() >= width:
        raise ValueError(f"transform must return whole indices from 0 to {width - 1}")


def _checked_dense(values: Any, count: int, width: int) -> np.ndarray:
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "fiub":
        raise TypeError("transform must return a NumPy array of numbers")
    if values.shape != (count, width):
        raise ValueError(f"transform returned the shape {values.shape}, not {(count, width)}")
    return _finite(values)


def _checked_sparse(rows: list[Any], width: int) -> tuple[np.ndarray, ...]:
    indices = np.array([index for row in rows for index in (*row.keys(), 0)])
    _check_indices(indices, width)
    weights = np.array([weight for row in rows for weight in (*row.values(), 0)])
    last = np.zeros(len(indices), np.bool_)
    last[np.cumsum([len(row) + 1 for row in rows]) - 1] = True
    return indices.astype(np.int32), _finite(weights), last


def _finite(values: np.ndarray) -> np.ndarray:
    narrowed = values.astype(np.float32)
    if not np.isfinite(narrowed).all():
        raise NotFinite("transform returned NaN or infinity")
    return narrowed
