"""Fits a joint head: the split, any search, calibration, and the result in the graph."""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce
from itertools import product
from operator import or_
from typing import Any

import numpy as np
import torch

from userkind.devices import resolve
from userkind.errors import UserkindError, listing
from userkind.inference import Target
from userkind.inference.folder import fingerprint
from userkind.plugin import Array, JointHead, Tensor
from userkind.progress import progress
from userkind.registry import Recipe
from userkind.training.answers import Fused
from userkind.training.backbones.export import check_device
from userkind.training.features import Features
from userkind.training.joint.branches import branches_of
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
    targets: Mapping[str, Target],
    kit: Kit,
) -> Fused:
    options, examples, device = head.options, lesson.examples, resolve(kit.device)
    check_device(device)
    branches = branches_of(recipe, features, lesson, tuned)
    usable = np.any([branch.present for branch in branches.values()], axis=0)
    share = options.validation / (1 - options.test)  # the test accounts are gone already
    held = set_aside(examples.strata, examples.groups, share, head.context.seed)
    causes = [(identity(features.extractors[name]), b.inputs) for name, b in branches.items()]
    causes += [(fingerprint(features.extractors[name]), name) for name in branches]

    probabilities: dict[str, Tensor] = {}
    attention: dict[str, Tensor] = {}
    records = []
    for own in [targets] if options.targets == "together" else [{n: t} for n, t in targets.items()]:
        goals = goals_of(own, examples.labels, lesson.weights, options.balance)
        labelled = usable & np.any([goal.known for goal in goals.values()], axis=0)
        training, validation = (np.flatnonzero(labelled & side) for side in (~held, held))
        if not (len(training) and len(validation)):
            raise UserkindError(
                f"Too few accounts with a label in {listing(own)} have an input: the head "
                f"{head.name} needs some to learn from, and others to tell it when to stop."
            )
        course = Course(branches, head, goals, training, validation, device)
        run = _best_run(course, kit.journal, causes)
        held_scores = run.network.scores(validation, device)
        scores, parts = run.network.graph()
        for name, goal in goals.items():
            columns = scores.select(range(goal.columns.start, goal.columns.stop))
            probabilities[name] = (columns * goal.slope(held_scores, validation)).apply("Softmax")
            attention |= {
                f"{branch}:{name}": part.attention
                for branch, part in parts.items()
                if part.attention is not None
            }
        records.append(
            {"learning_rate": run.rate, "decay": run.decay, "best_epoch": run.best}
            | {"training": len(training), "validation": len(validation), "epochs": run.epochs}
        )
    nothing = ~reduce(or_, (part.present for part in parts.values()))
    return Fused(probabilities, nothing, list(branches), attention, {"runs": records})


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
    best.check()
    return best
