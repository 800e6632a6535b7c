"""Which account to ask about next, and how the labelling stands."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from math import ceil
from pathlib import Path

import numpy as np

from userkind.campaign.audit import random_order
from userkind.errors import UserkindError
from userkind.fields import ASKED, LABELLER, RANDOM, SEED, UNSURE
from userkind.labelling.answers import CHOSEN, Answers, Row
from userkind.readers import Dataset
from userkind.training.testing import asked_at_random
from userkind.training.weak.teacher import POOL, Targets, Teacher, given_labels, needs

_RESERVED_SHARE, _MOST_RESERVED = 0.25, 2_000

Known = dict[str, dict[int, str]]


@dataclass(frozen=True)
class Question:
    """`suggestions` has the model's class for each target, unless `asked` is at random."""

    place: int
    asked: str
    suggestions: dict[str, str]


@dataclass(frozen=True)
class _Outlook:
    """What the model last made of the pool: its answers by target, and the most doubtful first."""

    answers: dict[str, np.ndarray]
    ranking: list[int]


class Desk:
    """The first accounts of a random order are kept for random questions, and never learnt from.

    If the model could ask about them too, it would take the hard ones out of the random sample.
    """

    def __init__(
        self, data: Dataset, targets: Targets, path: Path, labeller: str, share: float, seed: int
    ) -> None:
        if not 0 <= share <= 1:
            raise UserkindError(f"The share of random questions is from 0 to 1, not {share}.")
        self.data, self.labeller, self.seed, self._share = data, labeller, seed, share
        self.classes = {name: list(own) for name, own in targets.items()}
        # The file may hold answers for the campaign's other targets too.
        every = {**(data.campaign.targets if data.campaign else {}), **targets}
        self.answers = Answers(path, data, {name: list(own) for name, own in every.items()})
        held = asked_at_random(data)
        self._given = {
            name: {p: v for p, v in enumerate(given_labels(data, name, own)) if v and not held[p]}
            for name, own in self.classes.items()
        }
        order = random_order(data, seed)
        reserved = min(ceil(len(data) * _RESERVED_SHARE), _MOST_RESERVED)
        self._reserve = order[:reserved]
        answered = [row.place for row in self.answers.rows if row.place is not None]
        pool = list(dict.fromkeys(chain(order[: reserved + POOL], answered, *self._given.values())))
        self._pool, self._inside = np.array(pool), {place: n for n, place in enumerate(pool)}
        accounts = data.part(pool).with_history(*needs())
        texts = zip(*map(accounts.texts, ("handle", "name", "description", "text")), strict=True)
        self._is_askable = np.array(list(map(any, texts))) & (np.arange(len(pool)) >= reserved)
        self._teacher = Teacher(accounts, targets, seed)
        self.learn(self.known())

    def known(self, at_random: bool = False) -> Known:
        """The labels that all who answered agree on: to learn from, or else to measure by."""
        drawn = {row.place for row in self.answers.rows if row.is_random}
        given = {} if at_random else self._given
        known = {
            name: {p: v for p, v in own.items() if p not in drawn} for name, own in given.items()
        }
        for name in self.classes:
            for place, answers in self.answers.by_account(name).items():
                agreed, *others = {*answers.values()}
                wanted = (place in drawn) == at_random and place in self._inside
                if wanted and not others and agreed != UNSURE:
                    known.setdefault(name, {})[place] = agreed
        return known

    def learn(self, known: Known) -> None:
        """Safe on a thread of its own."""
        answers, doubts = {}, []
        for name, classes in self.classes.items():
            labels = {self._inside[place]: label for place, label in known.get(name, {}).items()}
            probabilities = self._teacher.probabilities(name, labels)
            answers[name] = np.array(classes, object)[probabilities.argmax(axis=1)]
            doubts.append(1 - np.diff(np.sort(probabilities)[:, -2:])[:, 0])
        ranking = np.argsort(-np.sum(doubts, axis=0), kind="stable")
        self._outlook = _Outlook(answers, self._pool[ranking[self._is_askable[ranking]]].tolist())

    def predicted(self, place: int) -> dict[str, str]:
        return {name: own[self._inside[place]] for name, own in self._outlook.answers.items()}

    def questions(self) -> Iterator[Question]:
        """Every labeller gets the same random ones, which shows how well they agree."""
        rows = [row for row in self.answers.rows if row.place in self._inside]
        mine = [row for row in rows if row.cells[LABELLER] == self.labeller]
        for row in reversed(mine):
            if row.place is not None and not all(row.cells[name] for name in self.classes):
                yield self.question(row.place, row.is_random)
        # Even one that has a label is asked, or the sample would be of the others alone.
        spent = {row.place for row in mine if row.is_random}
        drawn = ((place, True) for place in self._reserve if place not in spent)
        chosen = ((place, False) for place in self._most_doubtful(rows))
        asked, at_random = len(mine), sum(row.is_random for row in mine)
        while True:
            random_is_due = at_random < self._share * (asked + 1) - 1e-9
            found = next(chain(drawn, chosen) if random_is_due else chain(chosen, drawn), None)
            if found is None:
                return
            place, is_random = found
            yield self.question(place, is_random)
            asked, at_random = asked + 1, at_random + is_random

    def _most_doubtful(self, rows: list[Row]) -> list[int]:
        """Of the accounts that lack a label and have none of these rows."""
        if self._share == 1:
            return []
        taken = set.intersection(*map(set, self._given.values())) | {row.place for row in rows}
        ranking = [place for place in self._outlook.ranking if place not in taken]
        # Labellers who work at the same time take turns down the ranking.
        team = sorted({self.labeller, *(row.cells[LABELLER] or "" for row in rows)})
        return list(dict.fromkeys(ranking[team.index(self.labeller) :: len(team)] + ranking))

    def question(self, place: int, at_random: bool) -> Question:
        if at_random:
            return Question(place, RANDOM, {})
        return Question(place, CHOSEN, self.predicted(place))

    def answer(self, question: Question, labels: dict[str, str]) -> None:
        with self.answers.changing():
            drawn = {ASKED: question.asked, SEED: str(self.seed)}
            self.answers.set(question.place, self.labeller, labels | drawn)

    def undo(self) -> Question | None:
        """Take back this labeller's last answer, even one of an earlier sitting."""
        with self.answers.changing():
            for row in reversed(self.answers.rows):
                answered = [name for name in self.classes if row.cells[name]]
                if answered and row.place in self._inside and row.cells[LABELLER] == self.labeller:
                    question = self.question(row.place, row.is_random)
                    self.answers.set(question.place, self.labeller, {answered[-1]: None})
                    return question
        return None
