"""Cells as people and their tools write them, as the values that they mean."""

import polars as pl

from userkind.fields import FORMULA_START, NO_VALUE, parse_count
from userkind.readers.platforms.bluesky import INVALID_HANDLE

MAX_COUNT = 10**12

PROFILE_ADDRESS = (
    r"^(?:https?://)?(?:\w+\.)?(?:twitter\.com|x\.com|bsky\.app/profile)/(?:#!/)?@?([^/?#]+).*"
)
_FEDIVERSE_ADDRESS = r"^https?://([^/]+)/(?:@|users/)([^/?#@]+)/?$"
_SCIENTIFIC = r"^\d(?:[.,]\d+)?[eE]\+\d+$"
_GROUPED = r"^\d{1,3}(?:[,.\s']\d{3})+(?:[.,]00?)?$"
_UNSEEN = "\u200b\u200e\u200f\u202a\u202c\u2066\u2069\ufeff"  # come along when a handle is copied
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


def identifiers(column: pl.Series) -> tuple[pl.Series, pl.Series]:
    """A column's ids, and which have lost digits in a spreadsheet. Those are null."""
    ids = column
    if not column.str.contains(r"^\d+$").all():
        cell = value(pl.first())
        grouped = pl.when(cell.str.contains(_GROUPED)).then(cell)
        bare = pl.coalesce(
            grouped.str.replace_all(r"[.,]00?$|\D", ""),
            cell.str.replace(r"""^(?:'(\d+)|="(\d+)"|(\d+)[.,]0+)$""", "$1$2$3"),
        )
        ids = column.to_frame().select(bare).to_series()
    ruined = (ids.str.contains(_SCIENTIFIC) | _rounded(ids)).fill_null(False)
    return ids.set(ruined, None), ruined


def _rounded(ids: pl.Series) -> pl.Series:
    """Zeros after the 15 digits that a spreadsheet keeps, in too many ids to be chance."""
    padded = ids.str.contains(r"^\d{15}0+$")
    if not padded.any():
        return padded
    long = ids.filter(ids.str.contains(r"^\d{17,}$")).unique()
    zeros = long.str.extract(r"^\d{15}0+$", 0).str.extract("0+$", 0).str.len_bytes()
    return padded & (zeros.count() > len(long) / 2 and zeros.sum() >= 6)


def handle(cell: pl.Expr) -> pl.Expr:
    """The handle in `@handle` or in the address of a profile."""
    seen = cell.str.strip_chars(_UNSEEN)
    bare = seen.str.replace(PROFILE_ADDRESS, "$1").str.replace(_FEDIVERSE_ADDRESS, "$2@$1")
    return bare.str.strip_prefix("@").replace(["", INVALID_HANDLE], None)


def flag(cell: pl.Expr) -> pl.Expr:
    word = cell.str.to_lowercase().str.replace(r"[.,]0+$", "")
    return pl.when(word.is_in(_TRUE)).then(True).when(word.is_in(_FALSE)).then(False)


def words(cell: pl.Expr) -> pl.Expr:
    """A list in any of its spellings (`a b`, `a|b`, `['a', 'b']`) as words with spaces between."""
    listed = pl.when(~cell.str.contains("{", literal=True)).then(value(cell))
    return listed.str.extract_all(r"""[^\s,;|#\[\]'"]+""").list.join(" ")


def decimals(column: pl.Series) -> pl.Series:
    """Numbers with a point or a comma, and null for other cells."""
    return column.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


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
