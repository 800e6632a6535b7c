"""Dates in the spellings of platforms, collectors and spreadsheets, as UTC."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

import polars as pl

from userkind.readers.cells import decimals

MOMENT = pl.Datetime("us", "UTC")

_TIMES = ("T%H:%M:%S%.f%#z", " %H:%M:%S%.f%#z", " %H:%M:%S%.f", "T%H:%M:%S%.f", "", " %H:%M")
_FORMATS = (
    "%a %b %d %H:%M:%S %z %Y",
    *(f"%Y-%m-%d{time}" for time in _TIMES),
    "%Y-%m-%d %H:%M:%S%.f %z",
    "%Y-%m-%d %I:%M:%S %p",
    "%Y-%m-%d %I:%M %p",
)
_YEAR_LAST = r"^(?<a>\d\d?)(?<mark>[/.-])(?<b>\d\d?)[/.-](?<year>\d{4}|\d\d)(?<rest>(?:[ ,T].*)?)$"
# Hours east of UTC. Names with two meanings, such as IST, are left out.
_ZONES = {"UTC": 0, "GMT": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}
_ZONES |= {"EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}
SETTLED = DAY_FIRST, MONTH_FIRST = 1, 2
_MANY = 10_000
_EXCEL_EPOCH = 25_569  # days from its day 0 to 1970


@dataclass
class Dates:
    """A column of dates. `two_ways` is a row such as 01/02/2024, which needs a `SETTLED` order."""

    moments: pl.Series
    two_ways: int | None
    order: int = 0  # DAY_FIRST, MONTH_FIRST or both, as its cells show


def parse_dates(column: pl.Series, order: int = 0) -> Dates:
    """Read each cell that can be read. A time with no zone is taken to be in UTC.

    `order` is what the rest of the file shows.
    """
    moments = pl.repeat(None, len(column), dtype=MOMENT, eager=True).alias(column.name)
    if column.null_count() == len(column):
        return Dates(moments, None)
    text, doubt, order = _year_first(_with_offsets(column), order)
    spellings = list(_FORMATS)
    if len(text) > _MANY:  # a try of the wrong one takes as long as of the right one
        spellings.sort(key=lambda spelling: -_formatted(text[:20], spelling).count())
    formatted = [partial(_formatted, spelling=spelling) for spelling in spellings]
    ways: list[Callable[[pl.Series], pl.Series]] = [_from_number, *formatted, _from_words]
    for read in ways:
        if text.null_count() == len(text):
            break
        found = read(text)
        moments = moments.fill_null(found)
        text = text.set(found.is_not_null(), None)
    # Bluesky lets a client claim any year, even one that Python has no date for.
    return Dates(moments.set(~moments.dt.year().is_between(1900, 9000), None), doubt, order)


def _formatted(text: pl.Series, spelling: str) -> pl.Series:
    return text.str.to_datetime(spelling, time_unit="us", time_zone="UTC", strict=False)


def _with_offsets(column: pl.Series) -> pl.Series:
    """`+0100` for `CET`, and for JavaScript's `GMT+0100 (Central European Standard Time)`."""
    bare = column.str.replace(r" (?:GMT|UTC)([+-][\d:]+)(?: \(.*\))?", " $1")
    return bare.str.replace_many({f" {zone}": f" {hours:+03}00" for zone, hours in _ZONES.items()})


def _year_first(column: pl.Series, order: int) -> tuple[pl.Series, int | None, int]:
    """Turn 31/01/2024 and 1/31/24 round, in the order that the column as a whole shows."""
    column = column.str.replace(r"^(\d{4})/(\d\d?)/", "$1-$2-")
    if not column.str.contains(r"^\d\d?[/.-]\d").any():
        return column, None, order
    parts = column.str.extract_groups(_YEAR_LAST).struct.unnest()
    a, b = parts["a"].cast(pl.Int8, strict=False), parts["b"].cast(pl.Int8, strict=False)
    order |= DAY_FIRST * ((a > 12).any() or (parts["mark"] == ".").any())
    order |= MONTH_FIRST * (b > 12).any()
    doubts = (a != b).arg_true()
    month, day = ("b", "a") if order == DAY_FIRST else ("a", "b")
    year = pl.col("year").str.replace(r"^(\d\d)$", "20$1")
    turned = parts.select(pl.format("{}-{}-{}{}", year, month, day, "rest")).to_series()
    return turned.fill_null(column), doubts[0] if len(doubts) else None, order


def _from_number(text: pl.Series) -> pl.Series:
    """A spreadsheet's day number, or a count since 1970 in whichever unit gives this era."""
    if not (numbers := decimals(text)).count():
        return numbers.cast(MOMENT)
    number = pl.lit(numbers)
    seconds = ((number - _EXCEL_EPOCH) * 86_400).round()
    micros = pl.when(number.is_between(3e4, 8e4)).then(seconds * 1e6)
    for per_second in (1, 1e3, 1e6, 1e9):
        in_era = number.is_between(1e8 * per_second, 1e10 * per_second)
        micros = micros.when(in_era).then(number * (1e6 / per_second))  # type: ignore[assignment]
    return pl.select(micros.round().cast(pl.Int64, strict=False).cast(MOMENT)).to_series()


def _from_words(text: pl.Series) -> pl.Series:
    meanings = {cell: _spelled_out(cell) for cell in text.drop_nulls().unique()}
    return text.replace_strict(meanings, default=None, return_dtype=MOMENT)


def _spelled_out(cell: str) -> datetime | None:
    from dateutil import parser

    # Parts that the cell lacks come from the default, whose year is too early to be kept.
    default = datetime(1000, 1, 1)
    try:
        with warnings.catch_warnings(action="ignore"):
            moment = parser.parse(cell[:100].replace("·", " "), default=default)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None
