"""How fast the labelling page is: python benchmarks/labelling.py DATA_FOLDER

It drives the page in Chromium on 100,000 accounts, kills the server, and counts what is on disk.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np
import polars as pl
from playwright.sync_api import sync_playwright
from tables import table

import userkind

ACCOUNTS, KEYS, PAUSE = 100_000, 300, 200  # the pause is in milliseconds
# From a key to the first frame that shows the next question.
CLOCK = """() => {
    let start;
    window.delays = [];
    addEventListener("keydown", () => (start = performance.now()), true);
    const shown = () => requestAnimationFrame(() => delays.push(performance.now() - start));
    new MutationObserver(shown).observe(document.getElementById("choices"), {childList: true});
}"""


def main(data: Path, folder: Path) -> None:
    real = userkind.read(data / "crowdflower/accounts.csv.gz").to_polars()
    drawn = {
        field: real[field].sample(ACCOUNTS, with_replacement=True, seed=seed)
        for seed, field in enumerate(("handle", "description", "text", "post_count"))
    }
    pl.DataFrame(drawn).with_row_index("user_id").write_parquet(folder / "accounts.parquet")
    userkind.init("activism", folder / "campaign.toml")
    command = ["label", "accounts.parquet", "--rows", "accounts", "--campaign", "campaign.toml"]
    start = perf_counter()
    server = subprocess.Popen(
        [sys.executable, "-m", "userkind", *command, "--port", "0"],
        cwd=folder,
        stderr=subprocess.PIPE,
        text=True,
    )
    address = next(filter(None, (re.search(r"http://\S+", line) for line in server.stderr)))[0]
    ready = perf_counter() - start
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(address)
        page.wait_for_selector("button")
        page.evaluate(CLOCK)
        for number, key in enumerate(np.random.default_rng(0).integers(1, 4, KEYS), 1):
            page.wait_for_timeout(PAUSE)
            page.keyboard.press(str(key))
            while page.evaluate("delays.length") < number:
                page.wait_for_timeout(20)
        server.kill()
        delays = page.evaluate("delays")
    saved = pl.read_csv(folder / "answers.csv")["role", "stance"].count().sum_horizontal().item()
    times = [f"{np.quantile(delays, share):.0f} ms" for share in (0.5, 0.95, 1)]
    headers = ["Start", "Next question, median", "95%", "Longest", "Answers on disk"]
    print(table(headers, [[f"{ready:.0f} s", *times, f"{saved} of {KEYS}"]]))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
