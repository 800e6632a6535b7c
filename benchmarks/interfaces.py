"""userkind's other ways in: frames, fuller accounts, the bare ONNX file, and the command."""

import os
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import workload
from processes import Workspace, announce
from tables import table
from timing import batch_seconds, single_seconds, singles
from workload import BATCH, CLIMATE, CONGRESS, CROWDFLOWER, CROWDFLOWER_FIELDS, drawn

import userkind
from userkind.devices import open_session
from userkind.in_memory import as_accounts
from userkind.inference.feeds import stock_feed
from userkind.inference.folder import GRAPH
from userkind.inference.runner import CHUNK

EXAMPLE = Path(__file__).parents[1] / "examples/campaign.csv"
LARGE = 200_000


def in_memory(data: Path) -> str:
    announce("the shipped model in memory")
    model = userkind.load()
    frame = drawn(workload.crowdflower(data)).select(CROWDFLOWER_FIELDS)
    dicts = frame.to_dicts()

    def through_api(name: str, accounts: Any) -> list[str]:
        return _row(name, model.predict, model.predict, accounts, singles(accounts))

    rows = [
        through_api("CrowdFlower, dicts", dicts),
        through_api("CrowdFlower, polars frame", frame),
        through_api("Full profiles, dicts", drawn(workload.profiles(data)).to_dicts()),
        through_api(
            "Full profiles with a post, dicts", workload.profiles_with_posts(data, BATCH).to_dicts()
        ),
    ]
    if hasattr(os, "sched_setaffinity"):
        with _one_core():
            rows.append(through_api("CrowdFlower, dicts, one core", dicts))
    rows.append(_bare_graph(model, dicts))
    return table(("Input", "Accounts/s", "One account"), rows)


def _bare_graph(model: userkind.Model, dicts: list[dict[str, Any]]) -> list[str]:
    run = partial(open_session(model.files[GRAPH]).run, None)
    chunks = [dicts[start : start + CHUNK] for start in range(0, len(dicts), CHUNK)]
    many, ones = (
        [stock_feed(as_accounts(part), model.manifest.inputs) for part in parts]
        for parts in (chunks, singles(dicts))
    )
    name = "CrowdFlower, prepared tensors to `model.onnx`, one thread"
    return _row(name, lambda feeds: list(map(run, feeds)), run, many, ones)


def _row(
    name: str,
    on_batch: Callable[[Any], object],
    on_one: Callable[[Any], object],
    batch: Any,
    ones: list[Any],
) -> list[str]:
    rate = BATCH / batch_seconds(on_batch, batch)
    return [name, f"{rate:,.0f}", f"{single_seconds(on_one, ones) * 1e3:.2f} ms"]


@contextmanager
def _one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def commands(data: Path, workspace: Workspace) -> str:
    folder = workspace.folder
    large, labelled = folder / "large.csv", folder / "labelled.csv"
    workload.distinct(workload.profiles_with_posts(data, LARGE)).write_csv(large)
    drawn(workload.crowdflower(data), 300).write_csv(labelled)
    script = Path(sysconfig.get_path("scripts"), "userkind")
    program = (script,) if script.exists() else (sys.executable, "-m", "userkind")

    def timed(
        verb: str,
        name: str,
        file: Path,
        *options: str | Path,
        runs: int,
        warm_up: Path | None = None,
    ) -> list[str]:
        announce(f"userkind {verb} on {name}")
        workspace.run(*program, verb, warm_up or file, *options)
        costs = [workspace.run(*program, verb, file, *options) for _ in range(runs)]
        return [
            f"`userkind {verb}` on {name}",
            f"{len(userkind.read(file)):,}",
            str(runs),
            f"{median(cost.seconds for cost in costs):.2f} s",
            f"{max(cost.peak_bytes for cost in costs) / 1e6:,.0f} MB",
        ]

    training = ("--target", "user_type", "--recipe", "fast", "-o", folder / "trained")
    rows = [
        timed("predict", "`examples/campaign.csv`", EXAMPLE, runs=7),
        timed("predict", f"`{CLIMATE}`", data / CLIMATE, runs=7),
        timed("predict", f"a generated CSV of {large.stat().st_size / 1e6:.0f} MB", large, runs=3),
        timed("report", f"`{CONGRESS}`", data / CONGRESS, runs=3),
        timed(
            "train",
            "all of CrowdFlower, `fast`",
            data / CROWDFLOWER,
            *training,
            runs=1,
            warm_up=labelled,
        ),
    ]
    return table(("Command", "Accounts", "Runs", "Median time", "Peak memory"), rows)
