"""Shares that allow for the model's errors: from its probabilities alone, or with an audit."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from userkind.inference import Target
from userkind.inference.predictions import Judgement

Floats = NDArray[np.float64]

# As many accounts of the training mix steady the estimate, which matters in a tiny campaign alone.
_STEADYING = 10
_CHANCE_GAP, _WIDE_GAP = 0.02, 0.12  # between two estimates of a share
_MAX_ROUNDS, _NEAR = 1000, 1e-8
_Z = 1.959964  # for 95%


def memberships(
    target: Target,
    prior: Floats,
    judgement: Judgement,
    of_profile: Judgement | None = None,
    compared: NDArray[np.bool_] | bool = True,
) -> Floats:
    """How much of each account belongs under each of `target.answers`, in this campaign's mix.

    An account that states a parent class stays there, and one that tells nothing stays unknown.
    `of_profile` is the judgement of the accounts without their posts, where they are `compared`.
    """
    answers, classes = len(target.answers), len(target.classes)
    informed = judgement.chosen != answers - 1
    shares = np.zeros((len(informed), answers))
    shares[~informed, -1] = 1
    if informed.any():
        whole = judgement.probabilities[informed].astype(np.float64)
        mix = _mix(whole, prior)
        if of_profile and (told := (of_profile.chosen != answers - 1) & compared).any():
            profiles = of_profile.probabilities[told].astype(np.float64)
            beside = whole[(informed & compared)[informed]]
            likeliest = np.bincount(whole.argmax(axis=1), minlength=classes) / len(whole)
            mix = _cross_checked(mix, likeliest, beside, profiles, prior)
        shares[informed, :classes] = _tilted(whole, mix)
    for parent, inside in list(enumerate(np.array(target.membership()).T))[classes:-1]:
        stating = judgement.chosen == parent
        children = np.ix_(stating, inside)
        shares[stating, parent] = shares[children].sum(axis=1)
        shares[children] = 0
    return shares


def _cross_checked(
    mix: Floats, likeliest: Floats, whole: Floats, profiles: Floats, prior: Floats
) -> Floats:
    """A campaign's posts share a topic, which can pass for a mix of types.

    Where the `profiles` show another mix, theirs is taken, as far as they tell as much. A wide gap
    means that the model is far from home, so the correction as a whole is held back. `whole` is of
    the accounts that were compared, and `likeliest` is the mix of everyone's likeliest classes.
    """
    telling = min(_spread(profiles) / (_spread(whole) + _NEAR), 1)
    shift = (_mix(profiles, prior) - _mix(whole, prior)) * telling
    gap = np.abs(shift).max()
    mix = mix + shift * gap**2 / (gap**2 + _CHANCE_GAP**2)
    held_back: Floats = likeliest + (mix - likeliest) / (1 + (gap / _WIDE_GAP) ** 2)
    return held_back


def _spread(probabilities: Floats) -> float:
    return float(probabilities.var(axis=0).sum() * len(probabilities))


def _mix(probabilities: Floats, prior: Floats) -> Floats:
    """The mix that best explains the probabilities, by expectation maximisation."""
    likelihoods, mix = probabilities / prior, prior
    for _ in range(_MAX_ROUNDS):
        counts = _class_sums(likelihoods, mix)
        before, mix = mix, (counts + _STEADYING * prior) / (len(likelihoods) + _STEADYING)
        if np.abs(mix - before).max() < _NEAR:
            break
    return counts / len(likelihoods)


def _tilted(probabilities: Floats, mix: Floats) -> Floats:
    """The probabilities, with the odds of all changed alike, so that their mean is `mix`."""
    factors = np.ones(len(mix))
    for _ in range(_MAX_ROUNDS):
        reached = _class_sums(probabilities, factors) / len(probabilities)
        if np.abs(reached - mix).max() < _NEAR:
            break
        factors *= (mix + _NEAR) / (reached + _NEAR)
        factors = (factors / factors.max()).clip(_NEAR)
    tilted: Floats = probabilities * factors / (probabilities @ factors)[:, None]
    return tilted


def _class_sums(probabilities: Floats, factors: Floats) -> Floats:
    """Each column's sum, once the rows are multiplied by `factors` and made to add up to 1."""
    sums: Floats = factors * ((1 / (probabilities @ factors)) @ probabilities)
    return sums


def audited(predicted: Floats, sample: NDArray[np.intp], answers: Floats) -> dict[str, Any]:
    """Each column's `share`, and its 95% interval, by prediction-powered inference.

    `predicted` has the model's view of every account, and `answers` the truth about a random
    `sample` of them. The sample's shares are moved by as much as the model finds it untypical,
    times a `weight` that is 0 for a model which tells nothing.
    """
    size, seen = len(sample), predicted[sample]
    truth, view = answers - answers.mean(axis=0), seen - seen.mean(axis=0)
    # With few answers the model would seem to fit by chance, and the 1 holds it back.
    weight = float(np.clip((truth * view).sum() / ((view * view).sum() + 1), 0, 1))
    moved = answers.mean(axis=0) + weight * (predicted.mean(axis=0) - seen.mean(axis=0))
    share = moved.clip(0) / moved.clip(0).sum()

    # Wilson's interval, for the plain sample that would tell as much. Unlike the normal one, it is
    # sound for a rare class. Here the 1 is an error that the sample may have missed.
    unexplained = (((truth - weight * view) ** 2).sum(axis=0) + 1) / ((truth**2).sum(axis=0) + 1)
    doubt = _Z**2 * unexplained * (1 - size / len(predicted)) / size
    reach = np.sqrt(doubt * share * (1 - share) + doubt**2 / 4)
    low, high = (((share + doubt / 2 + end) / (1 + doubt)).clip(0, 1) for end in (-reach, reach))
    return {"weight": weight, "share": share, "low": low, "high": high}
