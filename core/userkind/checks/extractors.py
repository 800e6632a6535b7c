"""What an extractor must do. Each docstring is the advice that a failure gives."""

from __future__ import annotations

import copy
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from time import perf_counter

import numpy as np

from userkind.accounts import Accounts
from userkind.checks import samples
from userkind.checks.subject import INSTANCE, TARGET, Subject, check_same
from userkind.devices import open_session
from userkind.errors import UserkindError
from userkind.exporting import export
from userkind.inference import Model, load
from userkind.inference.encoding import prepared
from userkind.inference.feeds import NotFinite, input_rows, python_feed, stock_feed
from userkind.inference.folder import pack_state, unpack_state
from userkind.plugin import Backbone, Extractor

SLOWEST, SLOWEST_BACKBONE = 50, 1  # accounts a second

_ELSEWHERE = """
import pickle, sys
from userkind.inference.feeds import python_feed
results, sys.stdout = sys.stdout.buffer, sys.stderr
model, name, accounts = pickle.load(sys.stdin.buffer)
pickle.dump(python_feed(name, model.extractors[name], accounts), results)
"""


def shape_and_type(subject: Subject) -> None:
    """Return what `output` declares: for `Dense` a NumPy matrix of numbers, with a row for each
    input and a column for each name; otherwise whole indices below the width, for each input.
    """
    try:
        subject.values(subject.usual)
    except UserkindError as error:
        if not isinstance(error.__cause__, NotFinite):
            raise


def finite_values(subject: Subject) -> None:
    """Guard each division and logarithm. For a row that gives nothing, let `knows` return False."""
    if not any(np.isfinite(row).any() for row in subject.values(subject.usual)):
        raise ValueError("It gave nothing for any made-up account")


def repeatable(subject: Subject) -> None:
    """Draw random numbers from `self.context.seed`, and keep nothing from one call to the next."""
    first = subject.values(subject.usual)
    check_same(first, subject.values(subject.usual), "A second call gave other values")
    check_same(
        first, subject.values(subject.usual, subject.fit()), "A second fit gave other values"
    )


def one_row_as_in_a_batch(subject: Subject) -> None:
    """Treat each row alone. Learn means, scales and vocabularies in `fit`, not from the batch."""
    rows = subject.usual[:6]
    alone = [subject.values([row])[0] for row in rows]
    check_same(alone, subject.values(subject.usual)[:6], "A row's values changed with its company")


def empty_batch(subject: Subject) -> None:
    """Let `fit` and `transform` take no rows: a user's file may lack your field altogether."""
    subject.unfitted().fit([])
    if _in_python(subject.fitted) and len(subject.fitted.transform([])):
        raise ValueError("It gave values for no rows")


def missing_input(subject: Subject) -> None:
    """Either require a field in `Input`, so that the host fills in, or handle its default."""
    subject.values(samples.lacking(subject.usual[0]))


def odd_input(subject: Subject) -> None:
    """Real accounts have such values. Give numbers for them, or let `knows` return False."""
    rows = [subject.usual[0], *samples.odd(subject.usual[0], subject.fields)]
    with suppress(UserkindError):
        subject.values(rows)
        return
    for row in rows:  # to find the one at fault
        try:
            subject.values([row])
        except UserkindError as error:
            odd = next((f"{k} = {v!r}" for k, v in row.items() if v is not subject.usual[0][k]), "")
            raise ValueError(f"With {odd[:60]}: {error}") from error


def state_survives_saving(subject: Subject) -> None:
    """Return all that `fit` learns, as arrays, bytes and strings, and read it from `self.state`."""
    if isinstance(subject.fitted, Backbone):  # the export check opens its saved graphs
        return
    learner, restored = subject.unfitted(), subject.unfitted()
    rows = input_rows(learner, subject.accounts(subject.usual), learner.Corpus)[1]
    learner.state = learner.fit(rows)
    restored.state = unpack_state("", pack_state("", copy.deepcopy(learner.state)))
    before, after = (subject.values(subject.usual, e) for e in (learner, restored))
    check_same(before, after, "Saved and loaded, it gave other values")


def same_in_a_new_process(subject: Subject) -> None:
    """Python's `hash` and the order of a set differ from one process to the next: use `zlib.crc32`
    and `sorted`. Keep what `fit` learns in its result, and not in the class or the module.
    """
    if not (extractor := subject.model.extractors.get(INSTANCE)):  # it lies wholly in the graph
        return
    accounts = subject.accounts(subject.usual)
    seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    own = {"PYTHONHASHSEED": seed, "PYTHONPATH": os.pathsep.join(sys.path), "USERKIND_CACHE": "off"}
    job = pickle.dumps((subject.model, INSTANCE, accounts))
    command = [sys.executable, "-c", _ELSEWHERE]
    done = subprocess.run(command, input=job, capture_output=True, env=os.environ | own)
    if done.returncode:
        raise ValueError(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    for name, here in python_feed(INSTANCE, extractor, accounts).items():
        there = pickle.loads(done.stdout)[name].astype(float)
        if here.shape != there.shape or not np.allclose(here, there, 0, 1e-3, equal_nan=True):
            raise ValueError("It gave other values in a new process")


def same_after_export(subject: Subject) -> None:
    """Make `graph` and `network_graph` do just what `transform` and `network` do, with the
    operators of ONNX's opset 18, and let no result depend on anything outside the state.
    """
    extractor, accounts = subject.fitted, subject.accounts(subject.usual)
    if extractor.is_portable() and type(extractor).transform is not Extractor.transform:
        twin = copy.copy(extractor)
        twin.is_portable = lambda: False  # type: ignore[method-assign]
        in_graph, in_python = (subject.values(subject.usual, e) for e in (extractor, twin))
        check_same(in_graph, in_python, "Its graph and its transform disagree")
    trained = subject.model
    with tempfile.TemporaryDirectory() as folder:
        trained.save(Path(folder, "model"))
        assets = {name: subject.recipe.assets[name] for name in trained.manifest.assets}
        model = load(Path(folder, "model"), assets, "cpu")
        export(model, path := Path(folder, "model.onnx"))
        session = open_session(path.read_bytes(), large=True)
    expected = np.array(trained.predict(accounts.slice(0, 6))[f"{TARGET}_a"], float)
    feeds = (_feed(model, accounts.slice(row, row + 1)) for row in range(6))
    found = np.array([session.run([f"{TARGET}:probabilities"], feed)[0][0, 0] for feed in feeds])
    found[np.isnan(expected)] = np.nan
    check_same(list(expected), list(found), "The exported file gave other probabilities")


def throughput(subject: Subject) -> str:
    """Load tables and models once, not for each row or call, and work on the whole batch."""
    is_backbone = isinstance(subject.fitted, Backbone)

    def timed(rows: list[samples.Account]) -> float:
        start = perf_counter()
        subject.values(rows)
        return perf_counter() - start

    seconds = timed(rows := subject.usual)
    # With more rows, until the start-up no longer counts.
    while not is_backbone and seconds < 0.5 and len(rows) < 5_000:
        seconds = timed(rows := rows * 4)
    if (rate := len(rows) / seconds) < (least := SLOWEST_BACKBONE if is_backbone else SLOWEST):
        raise ValueError(f"It does {rate:.1f} accounts a second, and should do {least}")
    return f"{rate:,.0f} accounts/s"


def _in_python(extractor: Extractor) -> bool:
    return not (extractor.is_portable() or isinstance(extractor, Backbone))


def _feed(model: Model, account: Accounts) -> dict[str, np.ndarray]:
    """What an exported file's caller supplies for one account."""
    feed = stock_feed(account, model.manifest.inputs)
    if isinstance(extractor := model.extractors.get(INSTANCE), Backbone):
        given = np.asarray(prepared(extractor, input_rows(extractor, account)[1][0]))
        return feed | {f"{INSTANCE}:input": given[None], f"{INSTANCE}:present": np.array([True])}
    return feed | python_feed(INSTANCE, extractor, account) if extractor else feed


CHECKS: list[Callable[[Subject], str | None]] = [
    shape_and_type,
    finite_values,
    repeatable,
    one_row_as_in_a_batch,
    empty_batch,
    missing_input,
    odd_input,
    state_survives_saving,
    same_in_a_new_process,
    same_after_export,
    throughput,
]
