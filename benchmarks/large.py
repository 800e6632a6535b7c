"""Large inputs, from file to file: python benchmarks/large.py DATA_FOLDER [PART...]

The parts are `rates`, `growth` and `dask`. It needs the extra scale, and 20 GB of temporary disk.
"""

import json
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median

import made_large
import workload
from processes import Workspace, announce
from tables import table
from timing import seconds

import userkind

MILLION, TWEETS, RUNS = 1_000_000, 500_000, 3
PROGRAM = (sys.executable, "-m", "userkind")


def parse_lines(path: Path) -> None:
    with path.open(encoding="utf-8") as file:
        for line in file:
            json.loads(line)


def rates(data: Path, workspace: Workspace) -> str:
    """Each file is timed beside its yardstick, turn about."""
    folder, model = workspace.folder, userkind.load()

    def row(name: str, file: Path, yardstick: str, other: Callable[[], object]) -> list[str]:
        announce(name)
        command = (*PROGRAM, "predict", file, "-o", folder / "out.csv")
        runs = [(workspace.run(*command), seconds(other)) for _ in range(RUNS)]
        ours, theirs = median(cost.seconds for cost, _ in runs), median(time for _, time in runs)
        name = f"{name}, {file.stat().st_size / 1e6:,.0f} MB"
        file.unlink()
        return [name, f"{ours:.1f} s", yardstick, f"{theirs:.1f} s", f"{theirs / ours:.2f}"]

    accounts = workload.distinct(workload.profiles_with_posts(data, MILLION))
    accounts.write_csv(text := folder / "accounts.csv")
    accounts.write_parquet(typed := folder / "accounts.parquet")
    rows = [
        row(f"A million accounts, {name}", file, "In memory", lambda: model.predict(accounts))
        for name, file in (("CSV", text), ("Parquet", typed))
    ]
    tweets = made_large.write_tweets(data, folder / "tweets.jsonl", TWEETS, TWEETS // 10)
    name = f"{TWEETS:,} raw v1.1 tweets"
    rows.append(row(name, tweets, "`json.loads` alone", lambda: parse_lines(tweets)))
    return table(["`predict` on", "Time", "Yardstick", "Its time", "Relative speed"], rows)


def growth(data: Path, workspace: Workspace) -> str:
    rows = []
    for count in (MILLION, 10 * MILLION):
        posts = made_large.write_posts(data, workspace.folder / "posts", count, count // 5)
        size = sum(file.stat().st_size for file in posts.iterdir())
        for verb, output in (("predict", "out.csv"), ("report", "out.html")):
            announce(f"{verb} on {count:,} posts")
            cost = workspace.run(*PROGRAM, verb, posts, "-o", workspace.folder / output)
            amounts = (f"{n / 1e9:.1f} GB" for n in (size, cost.peak_bytes, cost.disk_bytes))
            rows.append([f"`{verb}`", f"{count:,}", f"{cost.seconds:.0f} s", *amounts])
        shutil.rmtree(posts)
    return table(["Command", "Posts", "Time", "CSV", "Peak memory", "Peak disk"], sorted(rows))


def dask(data: Path, workspace: Workspace) -> str:
    posts = made_large.write_posts(data, workspace.folder / "spread", 2 * MILLION, 400_000)
    rows = []
    for verb, suffix in (("predict", "csv"), ("report", "json")):
        outputs = {workers: workspace.folder / f"{workers}.{suffix}" for workers in "12"}
        times: dict[str, list[float]] = {workers: [] for workers in outputs}
        for workers in [*outputs] * RUNS:
            cost = workspace.run(
                *PROGRAM, verb, posts, "--workers", workers, "-o", outputs[workers]
            )
            announce(f"{verb} on {workers} Dask worker(s): {cost.seconds:.1f} s")
            times[workers].append(cost.seconds)
        same = "yes" if outputs["1"].read_bytes() == outputs["2"].read_bytes() else "no"
        one, two = map(median, times.values())
        rows.append([f"`{verb}`", f"{one:.0f} s", f"{two:.0f} s", f"{one / two:.2f}", same])
    return table(["2,000,000 posts", "One worker", "Two", "Ratio", "Same bytes"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (rates, growth, dask)}
    if len(sys.argv) < 2 or not parts.keys() >= {*sys.argv[2:]}:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        data, workspace = Path(sys.argv[1]), Workspace(Path(temporary))
        for verb in ("predict", "report"):  # for the bytecode
            workspace.run(*PROGRAM, verb, data / workload.CLIMATE, "--workers", "1")
        for name in sys.argv[2:] or parts:
            print(parts[name](data, workspace), end="\n\n", flush=True)
