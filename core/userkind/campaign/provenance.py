"""What a report rests on: the files, the gaps in them, and the model."""

from collections.abc import Mapping
from functools import partial
from importlib.metadata import version

import polars as pl

from userkind.campaign.population import Population
from userkind.campaign.roster import Typing
from userkind.campaign.shares import Counts, Figures
from userkind.inference import Model
from userkind.parts import whole
from userkind.readers import Archive, Dataset
from userkind.readers.records import RECEIVED, is_kind
from userkind.readers.summary import FileSummary


def about_file(file: FileSummary) -> Figures:
    counts = {"records": file.records, "skipped": file.skipped, "bytes": file.size}
    return {"path": file.path, "format": file.description(), **counts, "sha256": file.checksum()}


def about_model(typing: Typing) -> Figures:
    model, manifest = typing.model, typing.model.manifest
    priors = {
        name: dict(zip(target.classes, manifest.prior(name).round(6).tolist(), strict=True))
        for name, target in model.targets.items()
    }
    scores = {**manifest.scores, **manifest.scores.get("test", {})}
    return {
        "name": model.name,
        "coarse": typing.coarse,
        "min_confidence": typing.min_confidence,
        "version": model.version,
        "recipe": manifest.recipe["name"],
        "userkind": version("userkind"),
        "priors": priors,
        "unmeasured": manifest.unmeasured,
        "scores": {
            test: {"n": own.get("n"), "accuracy": own["accuracy"]}
            for test, own in scores.items()
            if isinstance(own, dict) and isinstance(own.get("accuracy"), float)
        },
    }


def sums_of(population: Population) -> dict[str, int]:
    """What `outside` and `language` are made from, and how many posts are `done` and `dated`."""
    work = partial(_sums, population.typing.model.language)
    sums = whole(population.engine.each("Taking stock", work, population.parts))
    return sums.sum().row(0, named=True)


def _sums(trained_on: str | None, part: Dataset) -> pl.DataFrame:
    is_outside, is_done = pl.col("account").is_null(), is_kind("post", "repost")
    sums = part.activity.select(
        *(pl.col(name).count().alias(f"with {name}") for name in RECEIVED),
        *(
            pl.col(name).filter(is_outside).count().alias(f"outside with {name}")
            for name in RECEIVED
        ),
        *(pl.col(name).filter(is_outside).sum() for name in RECEIVED),
        outside=is_outside.sum(),
        done=is_done.sum(),
        dated=pl.col("time").filter(is_done).count(),
        langs=part.langs.count(),
        other_langs=(part.langs != trained_on).sum() if trained_on else 0,
    )
    return sums.cast(pl.Int64)


def field_coverage(data: Archive, model: Model) -> dict[str, float]:
    """The share of accounts that have each field that the model reads."""
    # Pronouns are mostly found in other fields.
    wanted = {"text" if name == "posts" else name for name in model.fields} - {"pronouns"}
    accounts = data.totals()["accounts"] or 1
    return {name: count / accounts for name, count in data.filled().items() if name in wanted}


def narrowing_of(data: Archive) -> Figures:
    chosen = data.narrowing
    ends = {"since": chosen.since, "until": chosen.until}
    dates = {name: end and end.isoformat(timespec="seconds") for name, end in ends.items()}
    return {
        "hashtags": list(chosen.hashtags),
        "keywords": list(chosen.keywords),
        "langs": list(chosen.langs),
        **dates,
    }


def outside(sums: Mapping[str, int]) -> Counts:
    """What was received by authors who were only reposted."""
    # With no such post, zero is the truth only if the input has that count at all.
    told = "outside with" if sums["outside"] else "with"
    return {"posts": sums["outside"]} | {
        n: sums[n] if sums[f"{told} {n}"] else None for n in RECEIVED
    }


def language(sums: Mapping[str, int], trained_on: str | None) -> Figures:
    """How many accounts write in another language than the model's, of those that tell one."""
    other = sums["other_langs"] if trained_on and sums["langs"] else None
    return {
        "model": trained_on,
        "accounts_with_language": sums["langs"],
        "other_accounts": other,
        "other_share": None if other is None else other / sums["langs"],
    }
