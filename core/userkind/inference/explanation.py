"""`predict --explain`: how much each modality moved an answer, and the words behind it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from userkind.accounts import Accounts
from userkind.inference.feeds import MAX_CHARACTERS, Feed, known_rows
from userkind.inference.manifest import UNKNOWN, Target
from userkind.inference.runner import ATTENTION, Runner, joined
from userkind.mentions import MENTIONED
from userkind.plugin import Trainable
from userkind.progress import progress
from userkind.threads import cores, on_threads

WORDS = 5
_AT_ONCE = 64  # accounts, each of which is run again for every word
_SLIGHTEST = 1e-6

Columns = dict[str, list[Any]]
Words = dict[tuple[str, str], list[Counter[str]]]  # by modality and target, for each account
Outputs = Mapping[str, np.ndarray]


def explanation(
    runner: Runner, targets: Mapping[str, Target], accounts: Accounts, answers: Mapping[str, Any]
) -> Columns:
    """`T_effect_M` and `T_words_M`, for each target T and modality M."""
    if not accounts:  # the graph takes no empty batch
        unknown = {name: [UNKNOWN] for name in targets}
        return {name: [] for name in explanation(runner, targets, Accounts({}, 1), unknown)}
    size = min(runner.chunk, _AT_ONCE)
    columns: Columns = {}
    for start in progress(range(0, len(accounts), size), "Explaining"):
        given = {name: answers[name][start : start + size] for name in targets}
        chunk = _Chunk(runner, targets, accounts.slice(start, start + size), given)
        for name, values in chunk.columns():
            columns.setdefault(name, []).extend(values)
    return columns


def _modality(field: str) -> str:
    return "posts" if field == "text" else field


class _Chunk:
    """A few accounts and their answers."""

    def __init__(
        self,
        runner: Runner,
        targets: Mapping[str, Target],
        accounts: Accounts,
        answers: Mapping[str, Sequence[str]],
    ) -> None:
        self._runner, self._accounts, self._answers = runner, accounts, answers
        self._classes = {  # those that each account's answer stands for
            name: np.array(t.membership()).T[[t.answers.index(a) for a in answers[name]]]
            for name, t in targets.items()
        }
        self._feed = runner.feed(accounts)
        self._whole = runner.run(self._feed, runner.attention)

    def columns(self) -> Iterator[tuple[str, list[Any]]]:
        effects, words = self._effects(), self._weighed_words() | self._attended_words()
        for target, answers in self._answers.items():
            for modality in effects:
                found = {"effect": np.round(effects[modality][target], 6).tolist()}
                if (modality, target) in words:
                    found["words"] = [_strongest(own) for own in words[modality, target]]
                for kind, values in found.items():
                    pairs = zip(values, answers, strict=True)
                    shown = [None if answer == UNKNOWN else value for value, answer in pairs]
                    yield f"{target}_{kind}_{modality}", shown

    def _support(self, outputs: Outputs, target: str, rows: Any = slice(None)) -> np.ndarray:
        """The probability of each row's answer."""
        shares: np.ndarray = outputs[f"{target}:probabilities"] * self._classes[target][rows]
        return np.asarray(shares.sum(axis=1, dtype=np.float64))

    def _of_extractor(self, instance: str) -> str:
        fields = self._runner.extractors[instance].fields
        if MENTIONED in fields:
            return "network"
        return _modality(fields[0]) if len(fields) == 1 else instance

    def _effects(self) -> dict[str, dict[str, np.ndarray]]:
        """How far the probability of the answer falls without each modality."""
        lacking: dict[str, Feed] = {}
        for name, blank in self._runner.feed(Accounts({}, len(self._accounts))).items():
            if kind := self._runner.stock.get(name):
                modality = _modality(name) if kind == "text" else "counts"
            else:
                modality = self._of_extractor(name.rpartition(":")[0])
            lacking.setdefault(modality, dict(self._feed))[name] = blank
        outputs = on_threads(self._runner.run, lacking.values(), cores())
        return {
            modality: {
                t: self._support(self._whole, t) - self._support(found, t) for t in self._answers
            }
            for modality, found in zip(lacking, outputs, strict=True)
        }

    def _weighed_words(self) -> Words:
        """For the fields that the graph reads itself: how far the answer falls without each word.

        A word has weights in many n-grams, so the graph adds them up. Slow extractors stay out.
        """
        stock, size = self._runner.stock, len(self._accounts)
        alone = Accounts({field: self._accounts.values(field) for field in stock}, size)
        found: Words = {}
        for field in (f for f, kind in stock.items() if kind == "text" and f != "handle"):
            texts = [text[:MAX_CHARACTERS].split() for text in alone.texts(field)]
            # The first rows lack nothing.
            variants = [(row, "") for row in range(size)]
            variants += [(row, w) for row, own in enumerate(texts) for w in dict.fromkeys(own)]
            changed = alone.take(rows := [row for row, _ in variants])
            changed.columns[field] = [_without(texts[row], word) for row, word in variants]
            outputs = joined(self._runner.chunks(changed, stock_only=True))
            for target in self._answers:
                support = self._support(outputs, target, rows)
                falls = found[_modality(field), target] = [Counter[str]() for _ in texts]
                for (row, word), fall in zip(variants, support[rows] - support, strict=True):
                    falls[row][word] = fall
        return found

    def _attended_words(self) -> Words:
        """For the networks that attend: the share of the attention that each word has."""
        found = {}
        for instance, extractor in self._runner.extractors.items():
            names = {t: f"{instance}:{t}{ATTENTION}" for t in self._answers}
            if not (isinstance(extractor, Trainable) and {*names.values()} <= self._whole.keys()):
                continue
            places, rows = known_rows(extractor, self._accounts)
            present = self._feed[f"{instance}:present"]
            words = {
                p: extractor.words(row) for p, row in zip(places, rows, strict=True) if present[p]
            }
            lengths, owners = (self._feed[f"{instance}:{part}"] for part in ("lengths", "owners"))
            for target, name in names.items():
                weights = self._whole[name]
                real = np.arange(weights.shape[1]) < lengths[:, None]
                shares = [Counter[str]() for _ in range(len(self._accounts))]
                for place, own in words.items():
                    attention = weights[owners == place][real[owners == place]]
                    attention = attention / attention.sum()
                    for word, share in zip(own, attention.tolist(), strict=False):
                        shares[place][word] += share
                found[self._of_extractor(instance), target] = shares
        return found


def _without(words: list[str], unwanted: str) -> str:
    return " ".join(word for word in words if word != unwanted)


def _strongest(weights: Counter[str]) -> str | None:
    return " ".join(word for word, w in weights.most_common(WORDS) if w > _SLIGHTEST) or None
