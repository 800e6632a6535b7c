"""A report's sentences: the findings, what a reader must know to trust them, and the methods."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import TYPE_CHECKING

from userkind.campaign.naming import SURE
from userkind.campaign.shares import Figures
from userkind.inference.manifest import UNKNOWN
from userkind.readers.summary import counted

if TYPE_CHECKING:
    from userkind.campaign.reporting import Report

_ATTENTION = ("likes_received", "reposts_received", "posts")  # the most telling first
_A_CROWD, _NOTABLE = 20, 0.03  # accounts, and a gap between two shares
_MOST_TYPES = 5  # in one sentence


def spoken(name: str) -> str:
    return name.replace("_", " ")


def joined(items: Iterable[str], word: str = "and") -> str:
    *first, last = items
    return f"{', '.join(first)} {word} {last}" if first else last


def percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.005 else f"{share:.0%}"


def day(moment: str) -> str:
    return f"{datetime.fromisoformat(moment):%d %B %Y}".lstrip("0")


def period(timeline: Figures) -> str:
    first, last = day(timeline["first"]), day(timeline["last"])
    return f"on {first}" if first == last else f"from {first} to {last}"


def findings(report: Report) -> Iterator[str]:
    totals = report.totals
    accounts = counted(totals["accounts"] or 0, "account")
    if made := [counted(n, name) for name in ("post", "repost") if (n := totals[f"{name}s"])]:
        when = f" {period(report.timeline)}" if report.timeline else ""
        yield f"{accounts} made {joined(made)}{when}."
    else:
        yield f"The input lists {accounts}."
    is_crowd = (totals["accounts"] or 0) >= _A_CROWD
    about = {t: f"by {spoken(t)}, " * (len(report.targets) > 1) for t in report.targets}
    for target, estimates in report.estimates.items():
        if is_crowd or estimates["audited"]:
            yield _sentence(about[target] + _mix(estimates))
        else:
            counts = {kind: row["accounts"] for kind, row in report.targets[target].items()}
            yield _sentence(
                f"{about[target]}the model types {_makeup(counts)}: too few for shares."
            )
        if is_crowd and (attention := _attention(estimates["corrected"])):
            yield _sentence(about[target] + attention)
    yield from _about_rules(report)
    if report.top_ten and is_crowd:
        measure = next(m for m in (*_ATTENTION, "reposts") if m in report.top_ten)
        share = percent(report.top_ten[measure]["share"])
        yield f"Ten accounts hold {share} of the {spoken(measure)}."
    if report.network and (top := report.network["top"]["in_degree"])["least"] > 1:
        for target, makeup in top["makeup"].items():
            yield _sentence(
                f"{about[target]}of the {counted(top['size'], 'participant')} whom the most "
                f"accounts address, the model types {_makeup(makeup)}."
            )


def _about_rules(report: Report) -> Iterator[str]:
    if report.unmeasured:
        yield (
            f"The model's accuracy for {joined(map(spoken, report.unmeasured))} is unmeasured: it "
            "learnt from the campaign's rules, and no random labels have tested it."
        )


def _makeup(counts: dict[str, int]) -> str:
    kinds = sorted(filter(counts.get, counts), key=lambda kind: -counts[kind])
    return joined(f"{counts[kind]} as {kind}" for kind in kinds[:_MOST_TYPES])


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:]


def _mix(estimates: Figures) -> str:
    if audited := estimates["audited"]:
        types = sorted(audited["types"].items(), key=lambda item: -item[1]["share"])
        parts = (
            f"{percent(t['share'])} {kind} ({t['low']:.0%} to {t['high']:.0%})"
            for kind, t in types[:_MOST_TYPES]
        )
        return (
            f"the accounts are an estimated {joined(parts)}. The ranges are 95% intervals, from "
            f"the model and an audit of {counted(audited['size'], 'account')}."
        )
    shares = {kind: row["accounts"] for kind, row in estimates["corrected"].items()}
    unknown = shares.pop(UNKNOWN, 0)
    kinds = sorted(filter(shares.get, shares), key=lambda kind: -shares[kind])[:_MOST_TYPES]
    if not kinds:
        return "the model has nothing to go on for any account."
    return (
        f"the accounts are an estimated {joined(f'{percent(shares[k])} {k}' for k in kinds)}"
        + (f"; for {percent(unknown)} there is nothing to go on" if unknown else "")
        + ". This rests on the model alone: no audit has checked it."
    )


def _attention(corrected: Figures) -> str | None:
    """The type that gets the most beyond its numbers."""
    told = [name for name, share in next(iter(corrected.values())).items() if share is not None]
    measure = next((m for m in _ATTENTION if m in told), None)
    if measure is None:
        return None
    gains = {k: row[measure] - row["accounts"] for k, row in corrected.items() if k != UNKNOWN}
    if gains[kind := max(gains, key=gains.__getitem__)] < _NOTABLE:
        return None
    parts = [
        f"{percent(corrected[kind][m])} of the {spoken(m)}" for m in _ATTENTION[::-1] if m in told
    ]
    share = percent(corrected[kind]["accounts"])
    return f"as the model sees it, {kind} accounts are {share} of all, with {joined(parts)}."


def caveats(report: Report) -> Iterator[str]:
    if absent := [spoken(name) for name, total in report.totals.items() if total is None]:
        yield f"Not in the input: {', '.join(absent)}."
    outside = dict(report.outside)
    if posts := outside.pop("posts"):
        received = [f"{n:,} {spoken(name)}" for name, n in outside.items() if n is not None]
        told = f" ({', '.join(received)})" if received else ""
        yield f"Not counted: {counted(posts, 'post')} by authors who were only reposted{told}."
    if report.skipped:
        yield f"Skipped: {counted(report.skipped, 'broken record')}."
    if lacking := [spoken(name) for name, share in report.fields.items() if not share]:
        yield f"The model would also read these, which no account has: {', '.join(lacking)}."
    yield from _about_rules(report)
    if report.language["model"]:
        yield _about_language(report.language)
    yield (
        f'Types are estimates by the model "{report.model_name}", not what the accounts\' '
        "owners have declared. Some are wrong, so the shares are approximate."
    )


def _about_language(language: Figures) -> str:
    learnt = f'The model learnt from text in "{language["model"]}".'
    if language["other_share"] is None:
        return f"{learnt} The input has no language codes to tell who writes otherwise."
    return (
        f"{learnt} Of {counted(language['accounts_with_language'], 'account')} whose language is "
        f"known, {language['other_accounts']:,} ({language['other_share']:.1%}) write in another."
    )


def methods(report: Report) -> Iterator[str]:
    """A paragraph for a paper, which says only what was done here."""
    model, chosen = report.model, report.narrowing
    yield (
        f"Accounts were classified with userkind {model['userkind']} and the model "
        f'"{model["name"]}" (version {model["version"]}, recipe {model["recipe"]}). An account is '
        "one that posted or reposted, or whose profile was listed. Each post counts once, at its "
        "latest snapshot."
    )
    topic = [*(f"#{tag}" for tag in chosen["hashtags"]), *(f'"{k}"' for k in chosen["keywords"])]
    lists = {"with": topic, "in the language": chosen["langs"]}
    limits = [f"{word} {joined(items, 'or')}" for word, items in lists.items() if items]
    limits += [f"{end} {day(chosen[end])}" for end in ("since", "until") if chosen[end]]
    if limits:
        yield f"Only posts {joined(limits)} were used."
    least = model["min_confidence"]
    yield (
        "Counted shares give each account its most probable type"
        + (f", or a broader one below {least:.0%} confidence" if least else "")
        + ". Corrected shares add up the probabilities, adapted to the campaign's own mix by "
        "expectation maximisation and checked against the profiles without their posts. They "
        "assume that each type looks here as it did in the training data."
    )
    if sizes := [e["audited"]["size"] for e in report.estimates.values() if e["audited"]]:
        yield (
            f"Audited shares join the model with answers for {counted(max(sizes), 'account')}, "
            "taken to be a simple random sample, by prediction-powered inference with a tuned "
            "weight. Their 95% intervals are Wilson's at the effective sample size, with a "
            "finite-population correction. Unsure answers stay in the denominator."
        )
    if network := report.network:
        sources = network["betweenness_sources"]
        yield (
            "The network has an unweighted edge from each account to each that it mentions, "
            "quotes, replies to or reposts. In-degree and PageRank (damping 0.85) are of the whole "
            "network, and betweenness is of directed paths among the participants"
            + (f", from a random {sources:,} of them" if sources else "")
            + "; all are as networkx defines them."
        )
    if not report.name_individuals:
        yield f"An account is named only if it is an organization with {SURE:.0%} probability."
