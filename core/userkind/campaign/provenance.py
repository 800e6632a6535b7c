"""What a report rests on: the files, the gaps in them, and the model."""

from importlib.metadata import version

import polars as pl

from userkind.campaign.roster import Typing
from userkind.campaign.shares import Counts, Figures
from userkind.fields import FIELDS
from userkind.inference import Model
from userkind.readers import Dataset
from userkind.readers.records import RECEIVED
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


def field_coverage(data: Dataset, model: Model) -> dict[str, float]:
    """The share of accounts that have each field that the model reads."""
    frame = data.to_polars()
    # Pronouns are mostly found in other fields.
    wanted = {"text" if name == "posts" else name for name in model.fields} - {"pronouns"}
    return {
        name: frame[name].count() / len(frame)
        for name in FIELDS
        if name in wanted & {*frame.columns}
    }


def narrowing_of(data: Dataset) -> Figures:
    chosen = data.narrowing
    ends = {"since": chosen.since, "until": chosen.until}
    dates = {name: end and end.isoformat(timespec="seconds") for name, end in ends.items()}
    return {
        "hashtags": list(chosen.hashtags),
        "keywords": list(chosen.keywords),
        "langs": list(chosen.langs),
        **dates,
    }


def outside(data: Dataset) -> Counts:
    """What was received by authors who were only reposted."""
    posts = data.activity.filter(pl.col("account").is_null())
    # With no such post, zero is the truth only if the input has that count at all.
    told = posts if len(posts) else data.activity
    sums = {name: int(posts[name].sum()) if told[name].count() else None for name in RECEIVED}
    return {"posts": len(posts), **sums}


def language(data: Dataset, trained_on: str | None) -> Figures:
    """How many accounts write in another language than the model's, of those that tell one."""
    langs = data.langs.drop_nulls()
    other = int((langs != trained_on).sum()) if trained_on and len(langs) else None
    return {
        "model": trained_on,
        "accounts_with_language": len(langs),
        "other_accounts": other,
        "other_share": None if other is None else other / len(langs),
    }
