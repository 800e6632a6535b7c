"""A quick linear model of one target, which starts from the rules and gives way to the labels."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import log_softmax, softmax
from sklearn.linear_model import LogisticRegression

from userkind.plugin import Array
from userkind.training.experts import quick_logistic

Places = NDArray[np.intp]

_ROUNDS = 3
_PARTS = 3  # in a round, each is judged by a model of the others
_MOST_ROWS = 4_000  # that such a model learns from
_FEWEST = 15  # a class with fewer accounts cannot be learnt, so its rules stand
_RULE_WEIGHT = 3  # log odds for a unit of evidence
_MIX_WEIGHT = 0.7  # the rules' mix of classes is only roughly right
_WEAK_C, _LABELS_C = 2, 10
_GUESS_SCALE = 0.1  # from the guess's log odds to a feature
_GUESS_ROWS = 3  # the weight of each made-up row


class Learner:
    """`strata` tell which accounts have the same fields. `guess` is the view with no labels."""

    def __init__(self, x: sparse.csr_array, strata: Places, evidence: Array, seed: int) -> None:
        self._x, self._seed = x, seed
        self.guess = log_softmax(self._spread(strata, evidence * _RULE_WEIGHT), axis=1)

    def _spread(self, strata: Places, rules: Array) -> np.ndarray:
        """Learn from the rules' answers, and answer for accounts that were left out of that.

        So an account gets the class of those that are like it, whichever rule fires on them.
        """
        scores, random = rules.astype(float), np.random.default_rng(self._seed)
        first = scores.argmax(axis=1)
        sums = np.bincount(first, sureness(scores), rules.shape[1]) + 1e-9
        mix, is_rare = np.log(sums / sums.sum()), (sums < _FEWEST)[first]
        for _ in range(_ROUNDS):
            y, weights = scores.argmax(axis=1), sureness(scores)
            weights = _balanced(weights, y, strata, rules.shape[1])
            parts, learnt = random.integers(_PARTS, size=len(y)), np.zeros(rules.shape)
            for part in range(_PARTS):
                rows, held = np.flatnonzero(parts != part), parts == part
                if len(rows) > _MOST_ROWS:
                    rows = random.choice(rows, _MOST_ROWS, replace=False)
                x, unseen = self._x[rows], self._x[held]
                for k in range(rules.shape[1]):
                    learnt[held, k] = self._odds(x, y[rows] == k, weights[rows], unseen)
            scores = _calibrated(learnt, y, weights) + _MIX_WEIGHT * mix + rules
            scores[is_rare] = rules[is_rare]
        return scores

    def probabilities(self, places: Places, labels: Places) -> np.ndarray:
        """For every account, once those at `places` are known to have these `labels`.

        The guess is one more feature. A few made-up rows say that it counts, until labels say more.
        """
        if not len(places):
            return np.asarray(np.exp(self.guess))
        scores = np.zeros(self.guess.shape)
        known = sparse.vstack([self._x[places], sparse.csr_array((2, self._x.shape[1]))])
        weights = np.r_[np.ones(len(places)), _GUESS_ROWS, _GUESS_ROWS]
        for k, own in enumerate(self.guess.T):
            odds = (own - np.log1p(1e-6 - np.exp(own))).clip(-10, 10) * _GUESS_SCALE
            x = sparse.hstack([known, np.r_[odds[places], 1, -1][:, None]], format="csr")
            y = np.r_[labels == k, True, False]
            model = quick_logistic(x, y, weights, _LABELS_C, self._seed)
            trust = model.coef_[0, -1]
            scores[:, k] = self._x @ model.coef_[0, :-1] + trust * odds + model.intercept_
        return np.asarray(softmax(-np.logaddexp(0, -scores), axis=1))

    def _odds(
        self, x: sparse.csr_array, y: np.ndarray, weights: np.ndarray, unseen: sparse.csr_array
    ) -> np.ndarray:
        if not (weights[y].any() and weights[~y].any() and unseen.shape[0]):
            return np.zeros(unseen.shape[0])
        model = quick_logistic(x, y, weights, _WEAK_C, self._seed)
        return np.asarray(model.decision_function(unseen))


def sureness(scores: np.ndarray) -> np.ndarray:
    """From 0 to 1, by how far the best class leads."""
    lead = np.diff(np.sort(scores, axis=1)[:, -2:])[:, 0]
    return np.asarray(np.tanh(lead / (lead.mean() + 1e-9)))


def _balanced(weights: np.ndarray, y: Places, strata: Places, classes: int) -> np.ndarray:
    """Each class weighs the same among the accounts that have the same fields.

    Rules fire more where there is more text, and having a bio would otherwise become a class.
    """
    sums = np.full((strata.max() + 1, classes), 3.0)
    np.add.at(sums, (strata, y), weights)
    return np.asarray(weights * (sums.mean(axis=1, keepdims=True) / sums)[strata, y])


def _calibrated(scores: np.ndarray, y: Places, weights: np.ndarray) -> np.ndarray:
    """Held-out scores lean towards the large classes, however the rows are weighted."""
    present, odds = np.unique(y[weights > 0]), np.zeros(scores.shape)
    if len(present) > 1:
        rows = weights > 0
        model = LogisticRegression(C=10, max_iter=500).fit(scores[rows], y[rows], weights[rows])
        odds[:, present] = np.log(model.predict_proba(scores) + 1e-9)
    return odds
