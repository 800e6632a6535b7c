"""Every modality's columns side by side: in the graph, and as numbers for the training rows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from userkind.errors import UserkindError, listing
from userkind.plugin import Array, Dense, Sparse, Tensor
from userkind.progress import progress
from userkind.registry import Recipe
from userkind.training.experts import Probe, expert_scores, fit_expert
from userkind.training.features import Features, SparseBlock
from userkind.training.lesson import Lesson

WIDEST = 64  # a dense vector with more columns reaches the head through an expert


@dataclass(frozen=True)
class Modalities:
    """`with_zeros` tells the columns that zeros fill, and `used` the extractors that had input."""

    tensor: Tensor
    values: Array
    with_zeros: list[bool]
    used: list[str]


def gather(
    recipe: Recipe, features: Features, lesson: Lesson, tuned: Mapping[str, Array]
) -> Modalities:
    """A fine-tuned backbone knows its training rows, so `tuned` has held-out scores for them."""
    tensors, blocks, with_zeros, used, experts = [], [], [], [], {}
    names = [name for name in recipe.extractors if name in features.extractors]
    for name in progress(names, "Extracting features"):
        output = features.extractors[name].output
        found = tuned[name] if name in tuned else features.extract(name, lesson.accounts)
        if isinstance(found, SparseBlock) and isinstance(output, Sparse):
            if found.present.any():
                experts[name] = fit_expert(found, output.vectors, lesson)
        elif isinstance(found, np.ndarray) and not np.isnan(found).all():
            tensor = features.dense[name]
            zeros = isinstance(output, Dense) and output.fill == "zeros"
            if output.width > WIDEST and recipe.training.fusion == "stacked" and name not in tuned:
                probe = Probe(found, lesson, lesson.folds)
                tensor, found, zeros = probe.graph(tensor), probe.held_out, False
            tensors.append(tensor)
            blocks.append(found)
            used.append(name)
            with_zeros += [zeros] * found.shape[1]
    if experts:
        tensors.append(expert_scores([*experts.values()], [features.bags[n] for n in experts]))
        blocks += [expert.held_out for expert in experts.values()]
    if not blocks:
        raise NothingToLearn(recipe, lesson)
    values = np.hstack(blocks)
    with_zeros += [False] * (values.shape[1] - len(with_zeros))
    return Modalities(features.graph.concat(tensors, axis=1), values, with_zeros, [*used, *experts])


class NothingToLearn(UserkindError):
    """No extractor had any input."""

    def __init__(self, recipe: Recipe, lesson: Lesson) -> None:
        super().__init__(
            f"No labelled account has a field that the recipe {recipe.name} reads: "
            f"{listing(sorted(lesson.fields))}. See what is read with `userkind inspect`."
        )
