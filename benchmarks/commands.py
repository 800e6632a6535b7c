"""Every command and format at three sizes: python benchmarks/commands.py DATA_FOLDER [WORD...]

With words, only the rows that have one of them. It needs the extra dev, and 15 GB of disk.
"""

import gzip
import logging
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from statistics import median

import made_large
import polars as pl
import workload
from processes import Workspace, announce
from tables import table
from timing import seconds

import userkind

SIZES = (100, 10_000, 1_000_000)
LABELS = 10_000  # at most, as nobody labels a million accounts
CAMPAIGN = Path(__file__).parent / "campaign_files/humanizr.toml"
PLATFORMS = {
    "Twitter v1.1": "campaigns/keto-stream.txt",
    "Twitter v2, flattened": "formats/twitter-v2-flat.jsonl",
    "snscrape": "formats/snscrape.jsonl",
    "Zeeschuimer": "formats/zeeschuimer-x.ndjson",
    "Bluesky": "formats/bluesky-posts.json",
    "Mastodon": "formats/mastodon-hashtag.json",
}


@dataclass
class Row:
    name: str
    write: Callable[[int, Path], object]
    arguments: str  # of the command, less the input
    call: Callable[[Path], object] | None


def rows_for(data: Path, out: Path) -> list[Row]:
    @cache
    def posts(size: int) -> pl.DataFrame:
        return pl.concat(made_large.posts(data, size, size))

    def csv(size: int, path: Path) -> None:
        posts(size).write_csv(path)

    def labelled(size: int, path: Path) -> None:
        accounts = workload.distinct(workload.drawn(workload.crowdflower(data), size))
        accounts.with_columns(pl.when(pl.row_index() < LABELS).then("user_type")).write_csv(path)

    def in_utf_16(size: int, path: Path) -> None:
        path.write_text(posts(size).write_csv(separator="\t"), "utf-16")

    tables: dict[str, Callable[[int, Path], object]] = {
        "CSV": csv,
        "CSV, gzip": lambda n, p: p.write_bytes(gzip.compress(posts(n).write_csv().encode(), 1)),
        "TSV, UTF-16": in_utf_16,
        "Excel": lambda n, p: made_large.write_workbook(posts(n).cast({pl.Int64: str}), p),
        "Parquet": lambda n, p: posts(n).write_parquet(p),
        "JSON": lambda n, p: posts(n).write_json(p),
        "JSON Lines": lambda n, p: posts(n).write_ndjson(p),
    }
    for name, sample in PLATFORMS.items():
        tables[name] = partial(made_large.write_platform, data, sample)
    model, target, campaign = userkind.load(), "--target user_type", f"--campaign {CAMPAIGN}"
    return [
        *(
            Row(f"`inspect`, {name}", own, "inspect", userkind.inspect)
            for name, own in tables.items()
        ),
        Row(
            "`predict`",
            csv,
            f"predict -o {out}/a.csv",
            lambda p: userkind.predict(p, out / "a.csv", model),
        ),
        Row(
            "`report`",
            csv,
            f"report -o {out}/a.html",
            lambda p: userkind.report(p, model).save(out / "a.html"),
        ),
        Row(
            "`label --audit`",
            csv,
            f"label --audit 50 -o {out}/a.csv",
            lambda p: userkind.draw_audit(p, 50, out / "a.csv"),
        ),
        Row("`label --sheet`", csv, f"label {campaign} --sheet {out}/a.csv -o {out}/b.csv", None),
        Row(
            "`train --campaign`",
            csv,
            f"train {campaign} -o {out}/a",
            lambda p: userkind.train(p, campaign=CAMPAIGN),
        ),
        Row(
            "`train`",
            labelled,
            f"train {target} -o {out}/a",
            lambda p: userkind.train(p, "user_type"),
        ),
        Row(
            "`evaluate`",
            labelled,
            f"evaluate {target}",
            lambda p: userkind.evaluate(p, "user_type"),
        ),
    ]


def main(data: Path, folder: Path, words: list[str]) -> None:
    workspace, file, out = Workspace(folder), folder / "input", folder / "out"

    def typical(run: Callable[[], float]) -> str:
        """The median of three runs, or one that is long. The first of short ones warms up."""
        times: list[float] = []
        while len(times) < 4 and sum(times) < 10:
            shutil.rmtree(out, ignore_errors=True)
            times.append(run())
        time = median(times[1:] or times)
        return f"{time:.{2 if time < 1 else 1 if time < 10 else 0}f}"

    lines = []
    for row in rows_for(data, out):
        if words and not any(word in row.name for word in words):
            continue
        command = (sys.executable, "-m", "userkind", *row.arguments.split(), file)
        as_command, in_python, costs = [], [], []

        def run(command: tuple[str | Path, ...] = command, costs: list = costs) -> float:
            costs.append(workspace.run(*command))
            return costs[-1].seconds

        for size in SIZES:
            row.write(size, file)
            as_command.append(typical(run))
            in_python.append(typical(partial(seconds, row.call, file)) if row.call else "–")
        lines.append([row.name, *as_command, *in_python, f"{costs[-1].peak_bytes / 1e9:.1f}"])
        announce(" | ".join(lines[-1]))
    sizes = [f"{way}, {size:,}" for way in ("CLI", "Python") for size in SIZES]
    print(table(["Seconds", *sizes, "Peak GB"], lines))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary), sys.argv[2:])
