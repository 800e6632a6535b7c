"""userkind beside its peers, on the same CrowdFlower accounts and fields."""

import json
import sys
from pathlib import Path
from typing import Any

import polars as pl
from processes import Workspace, announce
from tables import table
from workload import CROWDFLOWER_FIELDS, crowdflower, drawn

NAMES = {
    "shipped": "userkind, shipped model",
    "fast": "userkind, `fast` recipe",
    "tfidf": "TF-IDF and logistic regression",
    "autogluon": "AutoGluon tabular",
    "m3": "M3 text model",
}
HEADERS = (
    "System",
    "Training",
    "Accuracy",
    "Batch size",
    "Accounts/s",
    "Time ratio",
    "One account",
    "Time ratio",
    "Model",
)


def report(data: Path, workspace: Workspace, **peers: str | None) -> str:
    """`peers` gives the Python of each system that needs its own, or None to leave it out."""
    job = _job(crowdflower(data))
    job_file, result_file = workspace.folder / "job.json", workspace.folder / "result.json"
    job_file.write_text(json.dumps(job))
    results = {}
    for system, name in NAMES.items():
        if python := peers.get(system, sys.executable):
            announce(name)
            workspace.run(
                python, Path(__file__).with_name("measure.py"), system, job_file, result_file
            )
            results[system] = json.loads(result_file.read_text())
    rows = [[name, *_cells(results.get(s), results["shipped"])] for s, name in NAMES.items()]
    notes = [
        f"Training is on {len(job['training']):,} accounts, and accuracy on {len(job['test']):,}. "
        "A time ratio is the system's time over the shipped model's.",
        *(f"{NAMES[s]}: {result['note']}." for s, result in results.items() if result["note"]),
    ]
    return "\n".join([table(HEADERS, rows), "", *(f"- {note}" for note in notes)])


def _job(accounts: pl.DataFrame) -> dict[str, Any]:
    training, test = accounts.filter(pl.col("fold") != 0), accounts.filter(fold=0)
    return {
        "training": training.drop("fold").to_dicts(),
        "test": test.select(CROWDFLOWER_FIELDS).to_dicts(),
        "labels": test["user_type"].to_list(),
        "batch": drawn(accounts).select(CROWDFLOWER_FIELDS).to_dicts(),
    }


def _cells(result: dict[str, Any] | None, ours: dict[str, Any]) -> list[str]:
    if result is None:
        return ["not run"] * (len(HEADERS) - 1)
    return [
        "–" if result["training"] is None else f"{result['training']:.1f} s",
        "–" if result["accuracy"] is None else f"{result['accuracy']:.1%}",
        f"{result['batch']:,}",
        f"{result['rate']:,.0f}",
        f"{ours['rate'] / result['rate']:.1f}",
        f"{result['single'] * 1e3:.2f} ms",
        f"{result['single'] / ours['single']:.1f}",
        f"{result['size'] / 1e6:.1f} MB",
    ]
