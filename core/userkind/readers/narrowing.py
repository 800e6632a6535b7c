"""Choosing records by hashtag, date and language."""

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta

import polars as pl
import regex

from userkind.errors import UserkindError
from userkind.readers.dates import SETTLED, parse_dates
from userkind.readers.records import is_kind

When = str | date | None
HASH, JOINERS = "[#＃]", r"\w&/"  # after these, a hash is in a word, an entity or an address
BEFORE_HASHTAG = f"(?:^|[^{JOINERS}]){HASH}"


@dataclass(frozen=True)
class Narrowing:
    """A post is chosen if it has any of the hashtags or keywords, the language and the time."""

    hashtags: tuple[str, ...]
    langs: tuple[str, ...]
    since: datetime | None
    until: datetime | None
    keywords: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, hashtags: Iterable[str], langs: Iterable[str], since: When, until: When
    ) -> "Narrowing":
        first, last = _moment("since", since), _moment("until", until)
        if first and last and first > last:
            raise UserkindError(f"--since {since} is after --until {until}. Swap them.")
        codes = tuple(re.split("[-_]", lang)[0] for lang in _words(langs))
        return cls(_words(hashtags), codes, first, last)

    @property
    def needs_dates(self) -> bool:
        return bool(self.since or self.until)

    @property
    def has_topic(self) -> bool:
        return bool(self.hashtags or self.keywords)

    def check(self, present: Container[str], where: str) -> None:
        """That the fields which it chooses by are `present`."""
        for is_asked, option, fields in (
            (self.has_topic, "A hashtag or keyword", ("text", "hashtags")),
            (self.langs, "--lang", ("lang",)),
            (self.needs_dates, "--since or --until", ("time",)),
        ):
            if is_asked and not any(field in present for field in fields):
                raise UserkindError(
                    f"{option} needs a {fields[0]} for each post, and {where} has none. "
                    f"If a column holds it, add --column {fields[0]}=HEADER."
                )

    def chosen(self, records: pl.DataFrame, on_topic: pl.Series, has_posts: bool) -> pl.Expr:
        """Which rows take part. An original does so when the repost that brought it does.

        `on_topic` are the ids of such posts, whose reposts may lack the words.
        """
        tests: list[pl.Expr] = []
        if self.has_topic:
            tests.append(self.is_on_topic() | pl.col("repost_of").is_in(on_topic.implode()))
        if self.langs:
            tests.append(pl.col("lang").is_in(self.langs))
        if self.needs_dates:
            time = pl.when(~is_kind("original")).then("time")
            tests += [time >= self.since] if self.since else []
            tests += [time <= self.until] if self.until else []
        if not tests:
            return pl.lit(True)
        results = records.select("record", **{str(n): test for n, test in enumerate(tests)})
        passes = results.select(pl.all_horizontal(pl.exclude("record").any().over("record")))
        # Beside posts, a listed profile only describes an account that a post brought in.
        return pl.lit(passes.to_series()) & ~(is_kind("profile") & has_posts)

    def is_on_topic(self) -> pl.Expr:
        # polars refuses one pattern of a hundred phrases: each gap between words is large.
        words = [word for word in self.keywords if word.rstrip("*").isalnum()]
        groups = [words[start : start + 100] for start in range(0, len(words), 100)]
        groups += [[phrase] for phrase in sorted({*self.keywords} - {*words})]
        tests = [pl.col("text").str.contains(keyword_pattern(group)) for group in groups]
        if tags := "|".join(map(pl.escape_regex, self.hashtags)):
            tests.append(pl.col("text").str.contains(rf"(?i){BEFORE_HASHTAG}(?:{tags})\b"))
            tests.append(pl.col("hashtags").str.contains(rf"(?i)(?:^| )(?:{tags})(?: |$)"))
        return pl.any_horizontal(tests)


EVERYTHING = Narrowing((), (), None, None)


def keyword_pattern(keywords: Iterable[str]) -> str:
    """Any of them as whole words, however these are spaced, or as a word's start before a `*`.

    It serves Python and polars alike.
    """

    def edge(letter: str) -> str:
        # Thai, Chinese and their neighbours put no space between words.
        return r"\b" * bool(re.match(r"[^\W\u0e00-\u0eff\u2e80-\u9fff]", letter))

    def pattern(keyword: str) -> str:
        words = regex.findall(r"[\w\p{So}]+", keyword) or [re.escape(keyword)]
        end = "" if keyword.endswith("*") else edge(words[-1][-1])
        return edge(words[0][0]) + r"[\W_]{0,3}".join(words) + end

    return f"(?i)(?:{'|'.join(map(pattern, keywords))})"


def _words(given: Iterable[str]) -> tuple[str, ...]:
    text = given if isinstance(given, str) else " ".join(given)
    return tuple(re.findall(r"[^\s,#＃]+", text.lower()))


def _moment(option: str, given: When) -> datetime | None:
    if given is None:
        return None
    text = str(given).strip()
    dates = parse_dates(pl.Series([text]))
    moment: datetime | None = dates.moments[0]
    names_a_day = len(re.findall(r"\d+|[^\W\d]+", text)) >= 3 or re.fullmatch(r"\d{8,}", text)
    is_doubtful = dates.two_ways is not None and dates.order not in SETTLED
    if moment is None or is_doubtful or not names_a_day:
        raise UserkindError(f'--{option} is "{text}". Write the date as 2024-01-31.')
    if option == "until" and ":" not in text and not re.fullmatch(r"\d{9,}", text):
        return moment + timedelta(days=1, microseconds=-1)
    return moment
