"""Rebuilds the default model and its card: python models/build_default.py DATA_FOLDER

docs/accuracy.md says what the folder must hold.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from string import Template

import polars as pl
from msgspec.structs import replace
from tabulate import tabulate
from training_rows import BOT_POST, SETTINGS, training_rows

import userkind
from userkind.inference.folder import CARD

HERE = Path(__file__).parent


def test_sets(data: Path) -> Iterator[tuple[str, pl.DataFrame]]:
    """Accounts that the model never trains on, with their labels as `user_type`."""
    fold_0 = pl.col("fold") == "0"
    crowdflower = userkind.read(data / "crowdflower/accounts.csv.gz").to_polars().filter(fold_0)
    no_bots = crowdflower.filter(~pl.col("text").str.contains(BOT_POST))
    yield "CrowdFlower, fold 0", crowdflower
    yield "... without the Weather Channel bots", no_bots
    yield "... and with handle and post only", no_bots.select("handle", "text", "user_type")
    yield "... and with the handle only", no_bots.select("handle", "user_type")
    humanizr = userkind.read(data / "humanizr/accounts.csv.gz").to_polars().filter(fold_0)
    yield "Humanizr, fold 0 (organization or not)", humanizr.rename({"label": "user_type"})
    congress = userkind.read(
        data / "congress/profiles.json.gz", labels=data / "congress/labels.csv"
    )
    yield "US Congress profiles", congress.to_polars()


def main(data: Path) -> None:
    rows = training_rows(data, folds={1, 2, 3, 4})
    model = userkind.train(rows, "user_type", settings=SETTINGS, weights="weight", group="group")
    scores = {
        name: userkind.evaluate(accounts, "user_type", model=model).targets["user_type"]
        for name, accounts in test_sets(data)
    }
    table = tabulate(
        [
            [
                name,
                f"{s.n:,}",
                f"{s.accuracy:.1%} ({s.interval[0]:.1%} to {s.interval[1]:.1%})",
                f"{s.majority:.1%}",
                f"{s.macro_f1:.3f}",
                ", ".join(f"{label} {f1:.2f}" for label, f1 in s.f1.items()),
                f"{s.calibration_error:.3f}",
            ]
            for name, s in scores.items()
        ],
        ["Test set", "n", "Accuracy (95%)", "Majority", "Macro-F1", "F1", "Calibration error"],
        tablefmt="github",
        disable_numparse=True,
    )
    card = Template((HERE / "card_template.md").read_text("utf-8")).substitute(scores=table)
    kept = ("n", "accuracy", "macro_f1", "calibration_error")
    figures = {name: {key: getattr(s, key) for key in kept} for name, s in scores.items()}
    manifest = replace(model.manifest, language="en", scores=figures)
    userkind.Model(manifest, model.files | {CARD: card.encode()}).save(HERE / "default")
    print(table)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
