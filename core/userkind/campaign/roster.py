"""A row for each account: what it did, and what the model makes of it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from userkind.campaign.estimates import Floats, memberships
from userkind.inference import Model
from userkind.inference.manifest import UNKNOWN
from userkind.inference.predictions import Judgement
from userkind.mentions import MENTIONED
from userkind.readers import Dataset

MEASURES = ("accounts", "posts", "reposts", "reposts_received", "likes_received")
_COMPARED = ":compared"
_SCATTER = np.uint64(0x9E3779B97F4A7C15)  # so that no period in the file lines up with the sample
_POSTED = ("text", "posts", MENTIONED)


def type_of(target: str) -> str:
    """The roster's column of answers. A target may itself be called `posts`."""
    return f"{target}:type"


def answer_of(target: str) -> str:
    """The roster's column of an audit's answers."""
    return f"{target}:audit"


def judgement_of(roster: pl.DataFrame, target: str, view: str = "whole") -> Judgement:
    return Judgement(*(roster[f"{target}:{view} {part}"].to_numpy() for part in Judgement._fields))


def with_gaps_filled(roster: pl.DataFrame) -> pl.DataFrame:
    """Of one that was made in parts. A count that any part tells is 0 in the others."""
    return roster.with_columns(
        pl.col(name).fill_null(0) for name in MEASURES if roster[name].count()
    )


@dataclass(frozen=True)
class Typing:
    """A model, and how its answers are to be given."""

    model: Model
    coarse: bool = False
    min_confidence: float = 0.0

    @property
    def _judges_profiles(self) -> bool:
        """Whether the model reads posts, and has learnt what it means when they are missing."""
        stacked = self.model.manifest.recipe["training"].get("fusion") != "plain"
        return stacked and not self.model.fields.isdisjoint(_POSTED)

    def roster(self, data: Dataset, one_in: int = 1) -> pl.DataFrame:
        """The `MEASURES`, and for each target the answer and the judgement behind it.

        One account in `one_in` is also judged without its posts, and marked as `_COMPARED`.
        """
        views = {"whole": self.model.judge(data)}
        compared = (data.firsts.to_numpy().astype(np.uint64) * _SCATTER >> 32) % one_in == 0
        if self._judges_profiles:
            views["profile"] = self._of_profiles(data, views["whole"], np.flatnonzero(compared))
        columns = [
            pl.Series(f"{target}:{view} {part}", values)
            for view, judgements in views.items()
            for target, judgement in judgements.items()
            for part, values in judgement._asdict().items()
        ]
        for target, judgement in views["whole"].items():
            answerer = self.model.answerers[target]
            answers = answerer.columns(*judgement, self.coarse, self.min_confidence)[target]
            columns.append(pl.Series(type_of(target), answers, pl.String))
        columns.append(pl.Series(_COMPARED, compared))
        return data.counts().with_columns(*columns, accounts=pl.lit(1, pl.Int64))

    def _of_profiles(
        self, data: Dataset, whole: dict[str, Judgement], places: np.ndarray
    ) -> dict[str, Judgement]:
        """At other `places`, the `whole` judgement only fills the rows."""
        if self.model.fields.isdisjoint(_POSTED[1:]) and not any(data.values("text")):
            return whole
        found = {name: Judgement(*map(np.copy, own)) for name, own in whole.items()}
        for name, judged in self.model.judge(data.without(_POSTED).take(places)).items():
            found[name].probabilities[places], found[name].chosen[places] = judged
        return found

    def types(self, roster: pl.DataFrame, target: str) -> list[str]:
        """Each class even if it is empty, and then any other answer that was given."""
        given = sorted(roster[type_of(target)].unique(), key=lambda a: (a == UNKNOWN, a))
        return list(dict.fromkeys([*self.classes(target), *given]))

    def classes(self, target: str) -> tuple[str, ...]:
        own = self.model.targets[target]
        return own.top_level if self.coarse else own.classes

    def shown_as(self, target: str) -> dict[str, str]:
        """The type that each of the target's answers is counted under."""
        own = self.model.targets[target]
        return {answer: own.lineage(answer)[-1 if self.coarse else 0] for answer in own.answers}

    def memberships(self, roster: pl.DataFrame, target: str) -> dict[str, Floats]:
        """For each type, how much of each account belongs to it."""
        own, prior = self.model.targets[target], self.model.manifest.prior(target)
        of_profile = judgement_of(roster, target, "profile") if self._judges_profiles else None
        shares = memberships(
            own, prior, judgement_of(roster, target), of_profile, roster[_COMPARED].to_numpy()
        )
        types = np.array(list(self.shown_as(target).values()))
        return {
            kind: shares[:, types == kind].sum(axis=1) for kind in dict.fromkeys(types.tolist())
        }
