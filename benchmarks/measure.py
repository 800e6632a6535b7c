"""Measures one system in a process of its own: measure.py SYSTEM JOB.json RESULT.json"""

import json
import sys
from pathlib import Path
from time import perf_counter
from typing import Any

from systems import SYSTEMS
from timing import BATCH_SECONDS, batch_seconds, seconds, single_seconds, singles

WARM_UP_ROWS = 300


def measure(system: str, job: dict[str, Any], folder: Path) -> dict[str, Any]:
    build = SYSTEMS[system]
    build(job["training"][:WARM_UP_ROWS], folder / f"{system}-warm-up")  # does the late imports
    start = perf_counter()
    ready = build(job["training"], folder / system)
    training = perf_counter() - start

    answers = ready.predict(job["test"])
    right = sum(str(answer) == label for answer, label in zip(answers, job["labels"], strict=True))
    # A slow system gets only as much of the batch as it can do in the time.
    rate = 1_000 / seconds(ready.predict, job["batch"][:1_000])
    batch = job["batch"][: max(1_000, round(int(rate * BATCH_SECONDS), -3))]
    return {
        "training": training if ready.trained_here else None,
        "accuracy": right / len(answers) if ready.has_weights else None,
        "batch": len(batch),
        "rate": len(batch) / batch_seconds(ready.predict, batch),
        "single": single_seconds(ready.predict, singles(job["batch"])),
        "size": int(ready.size()),
        "note": ready.note,
    }


if __name__ == "__main__":
    name, job_file, result_file = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    result = measure(name, json.loads(job_file.read_text()), result_file.parent)
    result_file.write_text(json.dumps(result))
