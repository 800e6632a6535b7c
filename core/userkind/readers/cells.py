"""Cells as people and their tools write them, as the values that they mean."""

import polars as pl

from userkind.fields import FORMULA_START, NO_VALUE, parse_count
from userkind.readers.platforms.bluesky import INVALID_HANDLE

RUINED_ID = r"^\d(?:[.,]\d+)?[eE]\+\d+$"  # a spreadsheet's 6.5873E+17
MAX_COUNT = 10**12

PROFILE_ADDRESS = (
    r"^(?:https?://)?(?:\w+\.)?(?:twitter\.com|x\.com|bsky\.app/profile)/@?([^/?#]+).*"
)
_FEDIVERSE_ADDRESS = r"^https?://([^/]+)/(?:@|users/)([^/?#@]+)/?$"
_TRUE = ("true", "t", "yes", "y", "1", "wahr", "vrai", "verdadero")
_FALSE = ("false", "f", "no", "n", "0", "falsch", "faux", "falso")


def trimmed(cell: pl.Expr) -> pl.Expr:
    """Without space around it, or the ' that keeps a spreadsheet from running it."""
    bare = cell.str.strip_chars().str.replace(f"^'({FORMULA_START})", "$1")
    # A spreadsheet that did run `@ann` or `- poet` has left only #NAME? of it.
    return bare.replace(["", "#NAME?"], None)


def value(cell: pl.Expr) -> pl.Expr:
    """Null where the cell is a tool's word for nothing. Not for handles: `NA` may be one."""
    is_short = cell.str.len_bytes() <= max(map(len, NO_VALUE))
    word = pl.when(is_short).then(cell).str.to_lowercase()
    return pl.when(word.is_in(list(NO_VALUE))).then(None).otherwise(cell)


def identifier(cell: pl.Expr) -> pl.Expr:
    """An id with all its digits, or null if it has lost some."""
    bare = value(cell).str.replace(r"""^(?:'(\d+)|="(\d+)"|(\d+)[.,]0+)$""", "$1$2$3")
    return pl.when(~bare.str.contains(RUINED_ID)).then(bare)


def handle(cell: pl.Expr) -> pl.Expr:
    """The handle in `@handle` or in the address of a profile."""
    bare = cell.str.replace(PROFILE_ADDRESS, "$1").str.replace(_FEDIVERSE_ADDRESS, "$2@$1")
    return bare.str.strip_prefix("@").replace(["", INVALID_HANDLE], None)


def flag(cell: pl.Expr) -> pl.Expr:
    word = cell.str.to_lowercase().str.replace(r"[.,]0+$", "")
    return pl.when(word.is_in(_TRUE)).then(True).when(word.is_in(_FALSE)).then(False)


def words(cell: pl.Expr) -> pl.Expr:
    """A list in any of its spellings (`a b`, `a|b`, `['a', 'b']`) as words with spaces between."""
    listed = pl.when(~cell.str.contains("{", literal=True)).then(value(cell))
    return listed.str.extract_all(r"""[^\s,;|#\[\]'"]+""").list.join(" ")


def counts(column: pl.Series) -> tuple[pl.Series, pl.Series]:
    """A column's counts, and which of its cells are filled with something else."""
    numbers = column.str.strip_suffix(".0").cast(pl.Int64, strict=False)
    odd = column.filter(~numbers.is_between(0, MAX_COUNT).fill_null(False)).drop_nulls().unique()
    if odd.is_empty():
        return numbers, pl.repeat(False, len(column), eager=True)
    meanings: dict[str, int | None] = {}
    for cell in odd:
        try:
            number = None if cell == "-1" else parse_count(cell)  # some tools' "not known"
        except ValueError:
            continue
        if number is None or number <= MAX_COUNT:
            meanings[cell] = None if number is None else round(number)
    is_odd = column.is_in(odd.to_list()).fill_null(False)
    spelled = column.replace_strict(meanings, default=None, return_dtype=pl.Int64)
    return spelled.zip_with(is_odd, numbers), is_odd & ~column.is_in(list(meanings))
