"""Prints what `yun` costs, and ONNX beside torch: python benchmarks/yun.py DATA"""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import torch
import workload
from processes import Workspace, announce
from tables import table
from timing import batch_seconds, single_seconds

import userkind
from userkind.in_memory import as_accounts
from userkind.inference.feeds import sequences
from userkind.inference.runner import joined
from userkind.threads import cores, on_threads
from userkind.training.joint.branches import Batch
from userkind.training.joint.network import JointNetwork
from userkind.training.joint.objective import Goal

TARGETS = workload.CONGRESS_TARGETS
BAGS = ("post_terms", "mention_terms", "bio_ngrams", "handle_ngrams")
TIMED = 256
SIZES = (1, 4, 32)


def whole(data: Path, space: Workspace) -> str:
    """The recipe as users run it."""
    posts, profiles, labels = workload.congress_files(data)
    run, folder = partial(space.run, sys.executable, "-m", "userkind"), space.folder / "yun"
    given = posts, profiles, f"--since={workload.CONGRESS_START}"
    targets = (f"--target={target}" for target in TARGETS)
    announce("the commands")
    costs = {
        "`train`": run("train", *given, "--labels", labels, *targets, "--recipe=yun", "-o", folder)
    }
    costs["`predict`"] = run("predict", *given, "--model", folder)
    costs["`predict --explain`"] = run("predict", *given, "--model", folder, "--explain")
    lines = [[n, f"{c.seconds:.0f} s, {c.peak_bytes / 1e9:.1f} GB"] for n, c in costs.items()]
    model = userkind.load(folder)
    accounts = as_accounts(workload.congress(data), model.fields, model.max_posts)
    ones = [accounts.slice(place, place + 1) for place in range(TIMED)]
    long = [{"posts": [post.text for own in accounts.timelines()[:40] for post in own][:3200]}]
    lines += [
        [
            "`Model.predict`, all",
            f"{len(accounts) / batch_seconds(model.predict, accounts):.0f} accounts/s",
        ],
        ["One account", f"{single_seconds(model.predict, ones) * 1e3:.0f} ms"],
        [
            f"One with {len(long[0]['posts']):,} posts",
            f"{batch_seconds(model.predict, long) * 1e3:.0f} ms",
        ],
        ["The folder", f"{sum(map(len, model.files.values())) / 1e6:.0f} MB"],
    ]
    return table((f"{len(accounts):,} accounts", "Cost"), lines)


def trained(accounts, precision):
    """The four sub-networks alone, with their torch network and each target's calibration."""
    settings = {f"extractors.{name}": False for name in BAGS} | {
        "head.precision": precision,
        "head.epochs": 3,
    }
    networks, slopes, graph, slope = [], [], JointNetwork.graph, Goal.slope
    with (
        mock.patch.object(JointNetwork, "graph", lambda n: networks.append(n) or graph(n)),
        mock.patch.object(Goal, "slope", lambda *a: slopes.append(slope(*a)) or slopes[-1]),
    ):
        model = userkind.train(accounts, TARGETS, recipe="yun", settings=settings)
    return model, networks[0], slopes


def against_torch(data: Path) -> str:
    """Both sides get prepared inputs and every core."""
    every = as_accounts(workload.congress(data), ["posts", "mentioned"], 300)
    tested = every.numbers("fold") == 0
    announce("ONNX and torch")
    known = every.take(np.flatnonzero(~tested))
    models = {precision: trained(known, precision) for precision in ("full", "int8")}
    (model, network, slopes), new = models["full"], every.take(np.flatnonzero(tested))
    feed = model._runner.feed(new)
    for name, branch in network.branches.items():
        if f"{name}:values" in feed:
            branch.inputs, branch.present = (
                np.nan_to_num(feed[f"{name}:values"]),
                ~np.isnan(feed[f"{name}:values"][:, 0]),
            )
        else:
            branch.inputs, branch.present = (
                sequences(model._runner.extractors[name], new),
                feed[f"{name}:present"],
            )
    rows = np.arange(len(new))
    scores = network.scores(rows).split(2, dim=1)
    expected = [
        (own * slope).softmax(dim=1).numpy() for own, slope in zip(scores, slopes, strict=True)
    ]

    def line(name, runs, found):
        rates = [len(new) / batch_seconds(run, None) for run in runs]
        usable = np.any([branch.present for branch in network.branches.values()], axis=0)
        gap = max(abs(a - b)[usable].max() for a, b in zip(found, expected, strict=True))
        right = [
            np.mean(
                [
                    model.targets[t].classes[a] == y
                    for a, y in zip(p.argmax(1), new.values(t), strict=True)
                    if y
                ]
            )
            for t, p in zip(TARGETS, found, strict=True)
        ]
        return [
            name,
            *(f"{rate:.0f}" for rate in rates),
            f"{gap:.1e}",
            *(f"{r:.1%}" for r in right),
        ]

    @torch.inference_mode()
    def eager(size, _):
        return [network(Batch(rows[at : at + size]))[0] for at in range(0, len(rows), size)]

    def session(runner, feeds, _=None):
        return list(on_threads(runner.run, feeds, cores()))

    lines = [line("Eager torch", [partial(eager, size) for size in SIZES], expected)]
    for precision, (own, *_) in models.items():
        runner = own._runner
        feeds = [
            [runner.feed(new.slice(at, at + size)) for at in range(0, len(new), size)]
            for size in SIZES
        ]
        outputs = joined(session(runner, feeds[-1]))
        found = [outputs[f"{target}:probabilities"] for target in TARGETS]
        lines.append(
            line(f"ONNX, {precision}", [partial(session, runner, f) for f in feeds], found)
        )
    return table(
        ("Accounts/s", *(f"Batch of {size}" for size in SIZES), "Largest gap", *TARGETS), lines
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["USERKIND_CACHE"] = scratch
        print(
            whole(Path(sys.argv[1]), Workspace(Path(scratch))),
            against_torch(Path(sys.argv[1])),
            sep="\n\n",
        )
