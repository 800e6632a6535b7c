"""Fine-tunes a backbone together with a linear head, which makes it an expert like the others.

A network is tuned for each of a few folds and scores the accounts that it did not see. The model
gets the mean of their weights, which works because they all start from the same ones.
"""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from scipy.special import logit
from torch import nn
from torch.optim.swa_utils import AveragedModel

from userkind.inference.encoding import encode
from userkind.inference.feeds import input_rows
from userkind.inference.runner import CHUNK
from userkind.networks import batches
from userkind.plugin import Array, Backbone
from userkind.progress import progress
from userkind.training.backbones.export import check_device
from userkind.training.backbones.setup import Pretrained
from userkind.training.experts import Probe
from userkind.training.lesson import Lesson

FOLDS = 3
_BATCH = 32
_LOG_ODDS = 4  # a change of probability, as log odds, near even odds

Inputs = dict[int, np.ndarray]


def tune(backbone: Backbone, pretrained: Pretrained, lesson: Lesson) -> Array:
    """Make the backbone give scores, and return the lesson's own: NaN where an input is missing."""
    assert backbone.compiled
    check_device(backbone.context.device)
    scores = np.full(lesson.questions.shape, np.nan, np.float32)
    if not (inputs := _inputs(backbone, lesson)):
        return scores
    network, held_out = _cross_tuned(pretrained.parts[1], inputs, lesson, backbone)
    precision, samples = backbone.options.precision, pretrained.samples
    if frozen := backbone.compiled.frozen:  # the few layers after it cost little as they are
        precision, samples = "full", list(frozen(np.stack(samples[:1])))
    tuned = pretrained.convert(pretrained.export(network, samples), precision, samples)
    backbone.compiled = replace(backbone.compiled, tuned=tuned, width=len(scores.T))
    present = np.array(input_rows(backbone, lesson.accounts)[0])
    scores[present] = held_out[present % lesson.size]  # a thinned copy has its original's input
    return scores


def _cross_tuned(
    top: nn.Module, inputs: Inputs, lesson: Lesson, backbone: Backbone
) -> tuple[nn.Module, Array]:
    """The mean of the folds' networks, and each example's scores from the one that left it out."""
    device, folds = backbone.context.device, lesson.dealt(FOLDS)
    probe = Probe(_outputs(top.to(device), inputs, len(folds)), lesson, folds)
    heads = [_head(weights, probe.mean, lesson).to(device) for weights in probe.weights]
    mean = AveragedModel(nn.Sequential(top, heads[0]))
    scores = np.full(lesson.questions.shape, np.nan, np.float32)
    for fold, head in zip(np.unique(folds), heads, strict=True):
        held = {row: x for row, x in inputs.items() if folds[row] == fold}
        network = nn.Sequential(copy.deepcopy(top), head)
        with torch.random.fork_rng():
            torch.manual_seed(backbone.context.seed)
            _train(network, [i for i in inputs.items() if i[0] not in held], lesson, backbone)
        if held:
            scores[list(held)] = _outputs(network, held, lesson.size)[list(held)]
        mean.update_parameters(network)
    return mean.module, scores


def _inputs(backbone: Backbone, lesson: Lesson) -> Inputs:
    """By row, what the frozen part gives: cached features, or the prepared input itself."""
    places, rows = input_rows(backbone, lesson.accounts.slice(0, lesson.size))
    parts = (encode(backbone, rows[at : at + CHUNK]) for at in range(0, len(rows), CHUNK))
    found = zip(places, (x for part in parts for x in part), strict=True)
    return {place: x for place, x in found if x is not None}


def _head(weights: Array, mean: Array, lesson: Lesson) -> nn.Linear:
    """Starts from the frozen network's best: a random head's errors would unsettle the rest."""
    head, y = nn.Linear(*weights.shape), lesson.questions
    usual = logit(((y == 1).sum(axis=0) + 1) / ((y >= 0).sum(axis=0) + 2))
    head.weight.data = torch.tensor(_LOG_ODDS * weights.T, dtype=torch.float32)
    head.bias.data = torch.tensor(usual - _LOG_ODDS * mean @ weights, dtype=torch.float32)
    return head


def _train(
    network: nn.Module, items: Sequence[tuple[int, np.ndarray]], lesson: Lesson, backbone: Backbone
) -> None:
    options, device = backbone.options, backbone.context.device
    random = np.random.default_rng(backbone.context.seed)
    network.train()
    for module in network.modules():
        if hasattr(module, "running_mean"):  # small batches would spoil a batch norm's statistics
            module.eval()
        if isinstance(module, nn.Embedding):  # only the words that occur would move
            module.requires_grad_(False)
    optimiser = torch.optim.AdamW(network.parameters(), options.learning_rate, fused=True)
    y = torch.tensor(lesson.questions, dtype=torch.float32, device=device)
    weights = torch.tensor(lesson.weights, device=device)[:, None] * (y >= 0)
    for epoch in progress(range(options.epochs), f"Tuning {options.model}"):
        groups = list(batches((items[i] for i in random.permutation(len(items))), _BATCH))
        for step, place in enumerate(random.permutation(len(groups))):
            rows, batch = groups[place]
            done = (epoch + (step + 0.5) / len(groups)) / options.epochs
            optimiser.param_groups[0]["lr"] = options.learning_rate * min(10 * done, 1 - done)
            scores = network(torch.from_numpy(batch).to(device))
            loss = nn.functional.binary_cross_entropy_with_logits(
                scores, y[rows].clamp(min=0), weights[rows], reduction="sum"
            )
            optimiser.zero_grad()
            (loss / _BATCH).backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimiser.step()


@torch.no_grad()
def _outputs(network: nn.Module, inputs: Inputs, size: int) -> Array:
    """A row for each of `size` accounts, with NaN for those that have no input."""
    device = next(network.eval().parameters()).device
    found = [
        (rows, network(torch.from_numpy(batch).to(device)).cpu().numpy())
        for rows, batch in batches(inputs.items(), _BATCH)
    ]
    values = np.full((size, found[0][1].shape[1]), np.nan, np.float32)
    for rows, part in found:
        values[rows] = part
    return values
