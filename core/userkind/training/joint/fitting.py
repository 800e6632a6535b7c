"""Fits a joint head: the split, any search, calibration, and the result in the graph."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import reduce
from itertools import product
from operator import or_
from typing import Any

import numpy as np
import torch

from userkind.devices import resolve
from userkind.errors import UserkindError, listing
from userkind.inference.folder import fingerprint
from userkind.plugin import Array, JointHead, Tensor
from userkind.progress import progress
from userkind.registry import Recipe
from userkind.training.answers import Fused
from userkind.training.backbones.export import check_device
from userkind.training.features import Features
from userkind.training.joint.blend import Blend
from userkind.training.joint.branches import FIXED, Branch, Fixed, branches_of
from userkind.training.joint.objective import goals_of
from userkind.training.joint.run import Course, Run
from userkind.training.journal import Journal, identity
from userkind.training.kit import Kit
from userkind.training.lesson import Lesson
from userkind.training.splits import set_aside

RATES = (0.005, 0.01, 0.05, 0.1, 0.5)
DECAYS = (0, 1e-4, 1e-3, 1e-2)


def fit_jointly(
    head: JointHead,
    recipe: Recipe,
    features: Features,
    lesson: Lesson,
    tuned: Mapping[str, Array],
    kit: Kit,
) -> Fused:
    check_device(device := resolve(kit.device))
    branches = branches_of(recipe, features, lesson, tuned)
    fixed = branches.get(FIXED)
    blend = Blend(recipe, fixed if isinstance(fixed, Fixed) else None, lesson, head.options.blend)
    used = [name for name in branches if name != FIXED]
    causes = [(identity(e), fingerprint(e)) for e in map(features.extractors.__getitem__, used)]
    inputs = [branch.inputs for branch in branches.values()]

    attention: dict[str, Tensor] = {}
    probabilities, records = {}, []
    for course in _courses(branches, head, lesson, device):
        run = _best_run(course, kit.journal, [causes, inputs])
        held = run.network.scores(course.validation, device).numpy()
        scores, parts = run.network.graph()
        for name, goal in course.goals.items():
            probabilities[name] = blend.probabilities(name, goal, scores, held, course.validation)
            attention |= {f"{n}:{name}": w for n, part in parts.items() for w in part.attention}
        records.append(run.record())
    nothing = ~reduce(or_, (part.present for part in parts.values()))
    used += fixed.modalities.used if isinstance(fixed, Fixed) else []
    return Fused(probabilities, nothing, used, attention, {"runs": records})


def _courses(
    branches: Mapping[str, Branch], head: JointHead, lesson: Lesson, device: str
) -> Iterator[Course]:
    """One for all the targets, or one for each."""
    options, examples = head.options, lesson.examples
    usable = np.any([branch.present for branch in branches.values()], axis=0)
    share = options.validation / (1 - options.test)  # the test accounts are gone already
    held = set_aside(examples.strata, examples.groups, share, head.context.seed)
    apart = [{name: target} for name, target in lesson.targets.items()]
    for targets in apart if options.targets == "apart" else [lesson.targets]:
        goals = goals_of(targets, examples.labels, lesson.weights, options)
        labelled = usable & np.any([goal.known for goal in goals.values()], axis=0)
        training, validation = (np.flatnonzero(labelled & side) for side in (~held, held))
        if not (len(training) and len(validation)):
            raise UserkindError(
                f"Too few accounts with a label in {listing(targets)} have an input: the head "
                f"{head.name} needs some to learn from, and others to tell it when to stop."
            )
        yield Course(branches, head, goals, training, validation, device)


def _best_run(course: Course, journal: Journal, causes: list[Any]) -> Run:
    head, options = course.head, course.head.options
    goals = [(name, goal.allowed, goal.weights) for name, goal in course.goals.items()]
    causes = [causes, head.name, options, head.context.seed, goals, course.training, course.device]
    grid = (
        list(product(RATES, DECAYS)) if options.search else [(options.learning_rate, options.decay)]
    )
    with torch.random.fork_rng():
        runs = (
            Run(course, *point).complete(journal, journal.entry(causes, point))
            for point in progress(grid, "Searching")
        )
        best = min(runs, key=lambda run: run.loss)
    if not best.best:
        raise UserkindError("The network's scores became infinite. Lower head.learning_rate.")
    return best
