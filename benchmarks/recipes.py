"""Prints how fast each recipe's model predicts: python benchmarks/recipes.py DATA [M3_PYTHON]

Each CrowdFlower account is given a Congress portrait. They do not match, which time does not mind.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import workload
from processes import Workspace
from tables import table
from timing import empty_cache, seconds, single_seconds

import userkind

TRAINING, SINGLES = 200, 20


def m3_line(python: str, new: list[dict[str, str]], space: Workspace) -> list[str]:
    job, result = space.folder / "job.json", space.folder / "result.json"
    job.write_text(json.dumps(new[:64]))
    space.run(python, Path(__file__).with_name("m3_pictures.py"), job, result)
    rate, one = json.loads(result.read_text())
    return ["M3, untrained", f"{rate:,.1f}", "–", f"{one * 1e3:,.0f} ms", "–", "–", "–"]


def main(data: Path, m3: str | None, folder: Path) -> None:
    pictures = workload.portraits(data).select("image")
    accounts = workload.crowdflower(data).sample(len(pictures), seed=0).hstack(pictures)
    new, lines = accounts[TRAINING:].drop("user_type"), []
    new[:12].write_csv(small := folder / "small.csv")
    os.environ["USERKIND_CACHE"] = "off"
    space = Workspace(folder)
    for recipe in ("accurate", "classic"):
        userkind.train(accounts[:TRAINING], "user_type", recipe=recipe).save(folder / recipe)
        model = userkind.load(folder / recipe)
        with empty_cache():
            one = single_seconds(model.predict, new[:SINGLES].to_dicts())
        with empty_cache():
            rates = [len(new) / seconds(model.predict, new) for _ in range(2)]
        with empty_cache():
            texts = len(new) / seconds(model.predict, new.drop("image"))
        command = sys.executable, "-m", "userkind", "predict", small, "--model", folder / recipe
        cost = min(space.run(*command) for _ in range(3))
        lines.append(
            [
                f"`{recipe}`",
                *(f"{rate:,.1f}" if rate < 100 else f"{rate:,.0f}" for rate in (rates[0], texts)),
                f"{one * 1e3:,.0f} ms",
                f"{rates[1]:,.0f}",
                f"{cost.seconds:.1f} s, {cost.peak_bytes / 1e6:,.0f} MB",
                f"{sum(map(len, model.files.values())) / 1e6:,.0f} MB",
            ]
        )
    lines += [m3_line(m3, new.to_dicts(), space)] if m3 else []
    headers = "Accounts/s", "With no picture", "One account", "Cached", "`predict`, 12 accounts"
    print(table(("Model", *headers, "Folder"), lines))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).resolve(), (sys.argv[2:] or [None])[0], Path(scratch))
