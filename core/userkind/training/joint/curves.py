"""The learning curves as a picture."""

from __future__ import annotations

import io
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

_MEASURES = {"loss": "loss", "macro_f1": "macro-F1"}
_STYLES = {"training": ("#0072b2", "--"), "validation": ("#d55e00", "-")}


def drawn(runs: Sequence[Mapping[str, Any]]) -> bytes:
    """A PNG with a column for each target: its loss above, and its macro-F1 below."""
    columns = [(target, run) for run in runs for target in run["epochs"][0]]
    figure = Figure(figsize=(4.2 * len(columns), 5.6), layout="constrained")
    panels = figure.subplots(len(_MEASURES), len(columns), squeeze=False, sharex="col")
    for (target, run), column in zip(columns, panels.T, strict=True):
        epochs = {n: record[target] for n, record in enumerate(run["epochs"], 1) if record}
        for (measure, label), panel in zip(_MEASURES.items(), column, strict=True):
            for part, (colour, line) in _STYLES.items():
                values = [record[part][measure] for record in epochs.values()]
                panel.plot(list(epochs), values, line, color=colour, marker=".", label=part)
            panel.axvline(run["best_epoch"], color="grey", linestyle=":", label="epoch kept")
            panel.set_ylabel(label)
            panel.xaxis.set_major_locator(MaxNLocator(integer=True))
        column[0].set_title(target, parse_math=False)
        column[-1].set_xlabel("epoch")
    panels[0, 0].legend(frameon=False)
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=100, metadata={"Software": None})
    return buffer.getvalue()
