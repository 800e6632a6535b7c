"""userkind's other ways in: frames, fuller accounts, and the bare ONNX file."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import workload
from processes import announce
from tables import table
from timing import batch_seconds, single_seconds, singles
from workload import BATCH, CROWDFLOWER_FIELDS, drawn

import userkind
from userkind.devices import open_session
from userkind.in_memory import as_accounts
from userkind.inference.feeds import stock_feed
from userkind.inference.folder import GRAPH
from userkind.inference.runner import CHUNK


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
