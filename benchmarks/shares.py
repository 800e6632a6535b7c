"""How near a report's shares come to the truth: python benchmarks/shares.py DATA_FOLDER

Campaigns are drawn from accounts that the default model never trained on. The peers are used if
they are installed: pip install ppi-python quapy
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl
from tables import table

import userkind
from userkind.campaign.estimates import audited, memberships

CAMPAIGNS, ACCOUNTS, AUDIT = 200, 1_000, 150
TARGET = "user_type"


def campaigns(pool: pl.DataFrame, classes: list[str], seed: int) -> Iterator[pl.DataFrame]:
    """Each class has from 10% to 70%. An account may be drawn twice, under another id."""
    random = np.random.default_rng(seed)
    for _ in range(CAMPAIGNS):
        while not 0.1 <= min(mix := random.dirichlet(np.ones(len(classes)))) <= max(mix) <= 0.7:
            pass
        parts = [
            pool.filter(label=name).sample(int(n), with_replacement=True, seed=random.integers(1e9))
            for name, n in zip(classes, random.multinomial(ACCOUNTS, mix), strict=True)
        ]
        drawn = pl.concat(parts).sample(fraction=1, shuffle=True, seed=random.integers(1e9))
        yield drawn.with_columns(id=pl.format("a{}", pl.int_range(ACCOUNTS)))


def measure(pool: pl.DataFrame, model: userkind.Model, coarse: bool = False) -> dict[str, list]:
    classes = sorted(pool["label"].unique())
    found = defaultdict(list)
    for campaign in campaigns(pool, classes, seed=0):
        truth = np.array([(campaign["label"] == name).mean() for name in classes])
        data = userkind.read(campaign.drop("label"), rows="accounts")
        audit = campaign.head(AUDIT).select("id", pl.col("label").alias(TARGET))
        report = userkind.report(data, model, coarse, audit=audit)
        estimates = report.estimates[TARGET]
        share, low, high = (
            np.array([estimates["audited"]["types"][name][key] for name in classes])
            for key in ("share", "low", "high")
        )
        answers = np.column_stack([audit[TARGET] == name for name in classes]).astype(float)
        alone = audited(np.zeros((ACCOUNTS, len(classes))), np.arange(AUDIT), answers)
        shares = {
            "Counted labels": [report.targets[TARGET][n]["shares"]["accounts"] for n in classes],
            "Corrected": [estimates["corrected"][name]["accounts"] for name in classes],
            "The audit alone": alone["share"],
            "Audited": share,
        }
        intervals = {"The audit alone": (alone["low"], alone["high"]), "Audited": (low, high)}
        if not coarse and find_spec("quapy") and find_spec("ppi_py"):
            peers(model, data, answers, shares, intervals, found)
        for name, own in shares.items():
            found[f"{name}: error"].append(np.abs(own - truth).mean())
        for name, (low, high) in intervals.items():
            found[f"{name}: covers"].append(((low <= truth) & (truth <= high)).mean())
            found[f"{name}: width"].append((high - low).mean())
    return found


def peers(model, data, answers, shares, intervals, found) -> None:
    """Both peers, given the same probabilities."""
    from ppi_py import ppi_mean_ci, ppi_mean_pointestimate
    from quapy.method.aggregative import EMQ

    prior = model.manifest.prior(TARGET)
    whole, profile = (model.judge(accounts)[TARGET] for accounts in (data, data.without(["text"])))
    own = memberships(model.targets[TARGET], prior, whole, profile)[:, : len(prior)]
    shares["QuaPy's EMQ"] = EMQ.EM(prior, whole.probabilities)[0]
    unchecked = memberships(model.targets[TARGET], prior, whole).mean(axis=0)[: len(prior)]
    found["Gap to QuaPy, before the check"].append(np.abs(shares["QuaPy's EMQ"] - unchecked).max())
    given = answers, own[:AUDIT], own[AUDIT:]
    shares["ppi-python"] = ppi_mean_pointestimate(*given)
    intervals["ppi-python"] = ppi_mean_ci(*given, alpha=0.05)
    found["Gap to ppi-python"].append(np.abs(shares["ppi-python"] - shares["Audited"]).max())


def whole(name: str, pool: pl.DataFrame, model: userkind.Model) -> list[str]:
    """A data set as one campaign: its true, counted and corrected shares, and who is named."""
    coarse = "individual" in pool["label"]
    report = userkind.report(userkind.read(pool.drop("label"), rows="accounts"), model, coarse)
    kinds = sorted(pool["label"].unique())
    shares = [
        [(pool["label"] == kind).mean() for kind in kinds],
        [report.targets[TARGET][kind]["shares"]["accounts"] for kind in kinds],
        [report.estimates[TARGET]["corrected"][kind]["accounts"] for kind in kinds],
    ]
    named, firm = report.roster["name"].is_not_null(), pool["label"] == "organization"
    counts = [f"{(named & some).sum()} of {some.sum():,}" for some in (firm, ~firm)]
    return [name, *(" / ".join(f"{share:.0%}" for share in own) for own in shares), *counts]


def main(data: Path) -> None:
    def fold_0(name: str, label: str) -> pl.DataFrame:
        frame = userkind.read(data / name / "accounts.csv.gz").to_polars().filter(fold="0")
        return frame.select(*sorted(model.fields & {*frame.columns}), label=label)

    model = userkind.load()
    crowdflower = fold_0("crowdflower", TARGET)
    posts = userkind.read(data / "campaigns/veganism.csv.gz").to_polars()["text"].drop_nulls()
    posts = posts.head(len(crowdflower))
    results = {
        "CrowdFlower": measure(crowdflower, model),
        "... with posts on veganism": measure(crowdflower.with_columns(posts), model),
        "... handle and post only": measure(crowdflower["handle", "text", "label"], model),
        "Humanizr": measure(fold_0("humanizr", "label"), model, coarse=True),
    }
    rows = [
        [name, *(f"{np.mean(own[name]):.4f}" if name in own else "" for own in results.values())]
        for name in sorted(results["CrowdFlower"])
    ]
    print(table(["Mean over the campaigns", *results], rows), end="\n\n")

    pools = {"CrowdFlower": crowdflower, "Humanizr": fold_0("humanizr", "label")}
    for name in ("profiles.json.gz", "posts.jsonl.gz"):
        frame = userkind.read(
            data / "congress" / name, labels=data / "congress/labels.csv"
        ).to_polars()
        pools[name] = frame.select(*model.fields & {*frame.columns}, label=TARGET).drop_nulls(
            "label"
        )
    headers = ["Accounts", "True", "Counted", "Corrected", "Organizations named", "People named"]
    print(table(headers, [whole(name, pool, model) for name, pool in pools.items()]))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
