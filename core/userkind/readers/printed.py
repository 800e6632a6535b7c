"""Cells in which a script printed a value in its language's own notation."""

import ast
import json
import re
from collections.abc import Callable

import polars as pl

from userkind.fields import OWNERS, plain
from userkind.plugin import html_to_text
from userkind.readers.garbled import MAY_BE_GARBLED, ungarbled

_R_ESCAPE = r"<U\+(00(?:0[0-9A-F]|10)[0-9A-F]{4}|[0-9A-F]{4})>"


def prose(column: pl.Series) -> pl.Series:
    """Words, in place of `ZoÃ«`, Mastodon's HTML, Python's `b'...'` and R's `<U+00E9>`."""
    beyond_ascii = column.filter(column.str.len_bytes() > column.str.len_chars())
    column = _rewritten(column, MAY_BE_GARBLED, ungarbled, among=beyond_ascii)
    column = _rewritten(column, r"""^(?:b'.*'|b".*")$""", _from_bytes)
    column = _rewritten(column, _R_ESCAPE, _from_r)
    return _rewritten(column, r"^<p[ >]", html_to_text)


def with_authors_unfolded(cells: pl.DataFrame) -> pl.DataFrame:
    """A `user` column of whole profiles, as pandas saves nested records, as `user.name` etc."""
    for column in [column for column in cells if plain(column.name) in filter(None, OWNERS)]:
        filled = column.drop_nulls()
        if len(filled) and filled.str.contains(r"""^\{\s*['"]""").all():
            profiles = {cell: _profile(cell) for cell in filled.unique(maintain_order=True)}
            keys = dict.fromkeys(key for profile in profiles.values() for key in profile)
            cells = cells.drop(column.name).with_columns(
                column.replace_strict(
                    {cell: profile.get(key) for cell, profile in profiles.items()},
                    return_dtype=pl.String,
                ).alias(f"{column.name}.{key}")
                for key in keys
            )
    return cells


def _rewritten(
    column: pl.Series, pattern: str, rewrite: Callable[[str], str], among: pl.Series | None = None
) -> pl.Series:
    """`among` are the only cells that could match, where that saves time."""
    cells = column if among is None else among
    matching = cells.filter(cells.str.contains(pattern)).unique()
    if matching.is_empty():
        return column
    return column.replace(matching, [_encodable(rewrite(cell)) for cell in matching])


def _from_bytes(cell: str) -> str:
    try:
        return bytes.decode(ast.literal_eval(cell))
    except (SyntaxError, TypeError, ValueError):
        return cell


def _from_r(cell: str) -> str:
    return re.sub(_R_ESCAPE, lambda escape: chr(int(escape[1], 16)), cell)


def _encodable(text: str) -> str:
    """With the two halves of each escaped emoji joined, and any half that is alone replaced."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _profile(cell: str) -> dict[str, str]:
    """The plain values in a JSON object or a Python dict. A cell that is neither has none."""
    try:
        items = json.loads(cell).items()
    except (ValueError, RecursionError):
        items = _constants(cell)
    return {str(k): _encodable(str(v)) for k, v in items if isinstance(v, str | int | float)}


def _constants(cell: str) -> list[tuple[object, object]]:
    # Not literal_eval, which would refuse the whole profile for one `datetime(...)` in it.
    try:
        tree = ast.parse(cell, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    pairs = zip(tree.keys, tree.values, strict=True) if isinstance(tree, ast.Dict) else ()
    return [
        (key.value, value.value)
        for key, value in pairs
        if isinstance(key, ast.Constant) and isinstance(value, ast.Constant)
    ]
