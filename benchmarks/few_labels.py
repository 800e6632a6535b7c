"""What rules and chosen labels are worth: python benchmarks/few_labels.py DATA_FOLDER [FOLD]

Known labels play the labeller. The model never sees the tested fold, which is 0 unless named.
"""

import logging
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import islice
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from tables import table

import userkind
from userkind.labelling.desk import Desk
from userkind.readers.campaign_file import campaign_of

SEEDS = range(5)
SIZES = (25, 50, 100, 200, 400, 800, 1600)
STEP = 5  # answers between two fits; the page fits after each
TASKS = {
    "humanizr": (["humanizr/accounts.csv.gz"], None, "label"),
    "congress": (
        ["congress/posts.jsonl.gz", "congress/profiles.json.gz"],
        "congress/labels.csv",
        "account_type",
    ),
}


class Task:
    def __init__(self, data: Path, name: str, fold: str) -> None:
        logging.disable()
        files, labels, self.target = TASKS[name]
        self.campaign = campaign_of(Path(__file__).parent / f"campaign_files/{name}.toml")
        every = userkind.read([data / file for file in files], labels=labels and data / labels)
        rows = list(zip(every.values("fold"), every.values(self.target), strict=True))
        unused = ("0", fold)
        self.test = every.part([n for n, (f, label) in enumerate(rows) if label and f == fold])
        self.pool = every.part(
            [n for n, (f, label) in enumerate(rows) if label and f not in unused]
        )
        self.truth = self.pool.columns.pop(self.target).to_list()

    def chosen(self, seed: int, size: int) -> list[int]:
        with tempfile.TemporaryDirectory() as folder:
            desk = Desk(self.pool, self.campaign.targets, Path(folder, "a.csv"), "truth", 0, seed)
            while len(desk.answers.rows) < min(size, len(self.truth)):
                questions = list(islice(desk.questions(), STEP))
                with desk.answers.changing():
                    for question in questions:
                        label = {self.target: self.truth[question.place]}
                        desk.answers.set(question.place, "truth", label | {"asked": "model"})
                desk.learn(desk.known())
            return [row.place for row in desk.answers.rows]

    def accuracy(self, way: str, size: int, seed: int) -> float:
        drawn = np.random.default_rng(seed).permutation(len(self.truth))[:size].tolist()
        places = set(self.chosen(seed, size) if way == "Chosen" else drawn)
        labels = [label if place in places else None for place, label in enumerate(self.truth)]
        accounts = self.pool.part(range(len(labels)))
        accounts.columns[self.target] = labels
        how = {"recipe": "campaign"} if way == "No rules" else {"campaign": self.campaign}
        model = userkind.train(accounts, self.target, settings={"training.seed": seed}, **how)
        return userkind.evaluate(self.test, self.target, model=model).targets[self.target].accuracy


task = cache(Task)


def accuracy(where: tuple[Path, str, str], *what) -> float:
    return task(*where).accuracy(*what)


def rows(data: Path, fold: str, workers: ProcessPoolExecutor) -> Iterator[list[str]]:
    def mean(name: str, way: str, size: int) -> float:
        jobs = [workers.submit(accuracy, (data, name, fold), way, size, seed) for seed in SEEDS]
        found = float(np.mean([job.result() for job in jobs]))
        print(name, way, size, f"{found:.4f}", file=sys.stderr)
        return found

    for name in TASKS:
        none, whole = mean(name, "Random", 0), mean(name, "No rules", 10**9)
        for way in ("Chosen", "Random"):
            curve = [none]
            while curve[-1] < whole - 0.01 and len(curve) <= len(SIZES):
                curve.append(mean(name, way, SIZES[len(curve) - 1]))
            cells = [f"{value:.1%}" for value in curve] + [""] * (len(SIZES) + 1 - len(curve))
            yield [f"{name}, {way.lower()}", *cells, f"{whole:.1%}"]


def main(data: Path, fold: str = "0") -> None:
    with ProcessPoolExecutor(2, get_context("spawn")) as workers:
        print(table(["Labels", "0", *map(str, SIZES), "All"], rows(data, fold, workers)))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), *sys.argv[2:])
