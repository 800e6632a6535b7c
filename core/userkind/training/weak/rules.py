"""What a campaign file says of each account: its keywords, its sentences and the default model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from userkind.accounts import Accounts
from userkind.inference import load
from userkind.plugin import Array
from userkind.readers.campaign_file import Description
from userkind.readers.narrowing import keyword_pattern
from userkind.training.weak.features import likeness

ORGANIZATION = "(organization)"
_OTHERWISE = 0.35  # less than one keyword gives, and more than most likenesses
_FIRING = 0.5  # for posts, as often as the campaign's average account
_LIKENED_POSTS = 10
_BREAK = " .... "  # which no keyword spans


@dataclass(frozen=True)
class RuleSummary:
    """The share of accounts that it fires on, and of those that another class's rules do too."""

    label: str
    rule: str
    coverage: float
    conflicts: float | None


class Rules:
    def __init__(self, accounts: Accounts) -> None:
        self._accounts = accounts
        handle = pl.Series(accounts.texts("handle"), dtype=pl.String)
        humps_parted = handle.str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2")
        words = humps_parted.str.replace_all(r"\d+|_", " $0 ")
        parts = zip(words, accounts.texts("name"), accounts.texts("description"), strict=True)
        self._profiles = pl.Series([_BREAK.join(own) for own in parts], dtype=pl.String)
        self._timelines = [[post.text for post in own] or [""] for own in accounts.timelines()]
        self._posts = pl.Series([text for own in self._timelines for text in own], dtype=pl.String)
        self._lengths = np.array(list(map(len, self._timelines)))

    def evidence(self, classes: Mapping[str, Description]) -> tuple[Array, list[RuleSummary]]:
        """A score for each account and class, and how each rule fared."""
        strengths = {
            label: {word: self._keyword(word) for word in own.keywords}
            | ({ORGANIZATION: self._organization} if own.organization else {})
            for label, own in classes.items()
        }
        nothing = np.zeros(len(self._accounts))
        scores = np.column_stack(
            [np.log1p(sum(own.values(), nothing)) for own in strengths.values()]
        )
        pairs = zip(self._profiles, self._timelines, strict=True)
        texts = [" ".join([profile, *posts[:_LIKENED_POSTS]]) for profile, posts in pairs]
        scores += likeness(texts, [own.sentence for own in classes.values()])
        otherwise = [_OTHERWISE if own.otherwise else -np.inf for own in classes.values()]
        return np.maximum(scores, otherwise).astype(np.float32), list(_summaries(strengths))

    def _keyword(self, keyword: str) -> np.ndarray:
        """1 for the profile, and up to 1 for the posts: a long timeline has most words once."""
        pattern = keyword_pattern([keyword])
        hits = self._posts.str.contains(pattern).cast(float).to_numpy()
        shares = np.add.reduceat(hits, self._lengths.cumsum() - self._lengths) / self._lengths
        in_posts = shares / (shares + shares.mean() + 1e-9)
        return np.asarray(self._profiles.str.contains(pattern).to_numpy() + in_posts)

    @cached_property
    def _organization(self) -> np.ndarray:
        """From 0 at even odds to 1 at certainty. Most accounts are people, which says little."""
        found = load().predict(self._accounts)
        (column,) = (name for name in found.columns if name.endswith("_organization"))
        return np.asarray((2 * np.array(found[column]) - 1).clip(0))


def _summaries(strengths: Mapping[str, Mapping[str, np.ndarray]]) -> Iterator[RuleSummary]:
    fired = {
        label: {rule: s >= _FIRING for rule, s in own.items()} for label, own in strengths.items()
    }
    for label, own in fired.items():
        rivals = [fires for other in fired if other != label for fires in fired[other].values()]
        contested = np.any(rivals, axis=0)
        for rule, fires in own.items():
            conflicts = float((fires & contested).sum() / fires.sum()) if fires.any() else None
            yield RuleSummary(label, rule, float(fires.mean()), conflicts)
