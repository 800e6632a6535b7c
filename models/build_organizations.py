"""Rebuilds the organization baseline of `classic`: python models/build_organizations.py DATA_FOLDER

It learns from Humanizr alone, so that it can be a baseline on CrowdFlower.
"""

import sys
from pathlib import Path

import polars as pl

import userkind
from userkind.inference.folder import CARD

HERE = Path(__file__).parent
TEXT = """\
# The organization baseline

It tells organizations from individuals, for `userkind evaluate --recipe classic --ablate`. It
stands in for the Humanizr classifier, which reads an account's last 200 posts. For any other use,
the [default model](../default/CARD.md) is better.

It learned from folds 1 to 4 of the profiles that McCorriston, Jurgens and Ruths (2015) labelled, as
published in `tweetpie/twitter-account-classification` (Apache-2.0). On the {n:,} profiles of fold 0
its accuracy is {accuracy:.1%}. It holds weights for counts and for hashed n-grams, and no record.
"""


def main(data: Path) -> None:
    accounts = userkind.read(data / "humanizr/accounts.csv.gz").to_polars()
    tested = pl.col("fold") == "0"
    model = userkind.train(accounts.filter(~tested), "label", recipe=HERE / "organizations.toml")
    scores = userkind.evaluate(accounts.filter(tested), "label", model=model).targets["label"]
    card = TEXT.format(n=scores.n, accuracy=scores.accuracy)
    userkind.Model(model.manifest, model.files | {CARD: card.encode()}).save(HERE / "organizations")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
