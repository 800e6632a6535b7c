"""`predict` from file to file, on large inputs: python benchmarks/large.py DATA_FOLDER

Each file is timed beside its yardstick, turn about. It takes 3 GB of temporary disk.
"""

import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median

import workload
from processes import Workspace, announce
from tables import table
from timing import seconds

import userkind

ACCOUNTS, TWEETS, RUNS = 1_000_000, 300_000, 3


def write_tweets(data: Path, path: Path) -> None:
    """A real stream's records under new ids, ten to an account."""
    lines = (data / "campaigns/keto-stream.txt").read_text("utf-8").split("\n")
    real = [tweet for line in lines if line.strip() and "user" in (tweet := json.loads(line))]
    with path.open("w", encoding="utf-8") as file:
        for number in range(TWEETS):
            author = number * 7919 % (TWEETS // 10) + 1
            user = real[author % len(real)]["user"] | {"id": author, "id_str": str(author)}
            own = {"id": number + 1, "id_str": str(number + 1), "user": user}
            print(json.dumps(real[number % len(real)] | own), file=file)


def parse_lines(path: Path) -> None:
    with path.open(encoding="utf-8") as file:
        for line in file:
            json.loads(line)


def main(data: Path, folder: Path) -> None:
    workspace, model = Workspace(folder), userkind.load()

    def row(file: Path, yardstick: str, other: Callable[[], object]) -> list[str]:
        announce(file.name)
        command = (sys.executable, "-m", "userkind", "predict", file, "-o", folder / "out.csv")
        runs = [(workspace.run(*command), seconds(other)) for _ in range(RUNS)]
        ours, theirs = median(cost.seconds for cost, _ in runs), median(time for _, time in runs)
        peak = max(cost.peak_bytes for cost, _ in runs)
        name = f"{file.name}, {file.stat().st_size / 1e6:,.0f} MB"
        return [
            name,
            f"{ours:.1f} s",
            f"{peak / 1e9:.1f} GB",
            yardstick,
            f"{theirs:.1f} s",
            f"{theirs / ours:.2f}",
        ]

    workspace.run(sys.executable, "-m", "userkind", "predict", data / workload.CLIMATE)
    accounts = workload.distinct(workload.profiles_with_posts(data, ACCOUNTS))
    accounts.write_csv(text := folder / "accounts.csv")
    accounts.write_parquet(typed := folder / "accounts.parquet")
    write_tweets(data, tweets := folder / "tweets.jsonl")
    rows = [row(file, "In memory", lambda: model.predict(accounts)) for file in (text, typed)]
    rows.append(row(tweets, "`json.loads` alone", lambda: parse_lines(tweets)))
    print(table(["File", "Time", "Peak memory", "Yardstick", "Its time", "Relative speed"], rows))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
