"""The CARD.md of a newly trained model."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any

from tabulate import tabulate

from userkind import discovery
from userkind.errors import listing
from userkind.inference.manifest import Manifest, SavedBackbone

CURVES = "curves.png"
RULE_HEADERS = ("class", "rule", "coverage", "conflicts")


def card(manifest: Manifest, files: Collection[str]) -> str:
    recipe, extractors = manifest.recipe, manifest.extractors
    targets = "\n".join(
        f"- {_code(name)}: " + ", ".join(f"{n:,} {_code(label)}" for label, n in counts.items())
        for name, counts in manifest.trained_on.items()
    )
    used = listing(f"{name} ({saved.use})" for name, saved in extractors.items())
    packages = {saved.package for saved in extractors.values() if not saved.portable}
    needs = f"To predict, it needs {listing(packages)}." if packages else "It needs no plugin."
    if manifest.assets:
        needs += f" Give it the same file as in training for: {listing(manifest.assets)}."
    backbones = "".join(
        f"- {name}: {_backbone(saved.options['model'], saved.backbone)}\n"
        for name, saved in extractors.items()
        if saved.backbone
    )
    backbones = f"\n{backbones}" if backbones else ""
    weak = "".join(_weak_labels(*item) for item in manifest.scores.get("weak", {}).items())
    unmeasured = "".join(
        f"**Its accuracy for {_code(name)} is unmeasured.** " for name in manifest.unmeasured
    )
    return f"""\
# A userkind model

Trained with userkind {manifest.userkind}, the recipe {_code(recipe["name"])} and the head \
{_code(recipe["head"]["use"])}. {needs}

Extractors: {used}.
{backbones}
## Training labels

{targets}
{weak}
## Scores

{unmeasured}{_scores(manifest.scores)}

## What it holds

No record or account name is stored. {" ".join(_held(manifest, files))}

## Use

The answers are estimates of how accounts present. Use them to describe groups, and not to make
decisions about any one person. Add here where the labels came from and whom they cover.
"""


def _held(manifest: Manifest, files: Collection[str]) -> Iterator[str]:
    """What the model keeps of its training accounts, sentence by sentence."""
    yield "Weights learned from the training accounts, some for hashes of words and handles."
    if kept := discovery.head(manifest.recipe["head"]["use"]).holds:
        yield kept
    for name, saved in manifest.extractors.items():
        if state := [file for file in files if file.startswith(f"extractors/{name}/")]:
            kept = discovery.extractor(saved.use).holds or "What it learned, which may be readable"
            yield f"{kept}: {listing(state)}."
    if any(saved.backbone and saved.backbone.tuned for saved in manifest.extractors.values()):
        yield "A network that was fine-tuned on them."


def _weak_labels(name: str, own: Mapping[str, Any]) -> str:
    rules = tabulate(rule_rows(own["rules"], _cell), RULE_HEADERS, "github", disable_numparse=True)
    return (
        f"\nFor {_code(name)}, {own['labels']:,} of these are labels that it was given. The other "
        f"{own['weak_labels']:,} are guesses from those and from the campaign's rules:\n\n{rules}\n"
    )


def rule_rows(
    rules: Iterable[Mapping[str, Any]], shown: Callable[[str], str] = str
) -> list[list[str]]:
    """Under `RULE_HEADERS`."""
    return [
        [
            shown(rule["label"]),
            shown(rule["rule"]),
            *("" if rule[key] is None else f"{rule[key]:.1%}" for key in RULE_HEADERS[2:]),
        ]
        for rule in rules
    ]


def _cell(text: str) -> str:
    return _code(text).replace("|", "\\|")


def _scores(scores: Mapping[str, Any]) -> str:
    lines = [
        f"- {_code(name)}: accuracy {own['accuracy']:.1%} and macro-F1 {own['macro_f1']:.3f}, "
        f"on {own['n']:,} of those accounts whose labels were set aside for a test.\n"
        for name, own in scores.get("test", {}).items()
    ]
    advice = (
        "`userkind evaluate` scores the recipe by cross-validation, or this model on\n"
        "accounts that it has not seen."
    )
    curves = f"\n\n![Loss and macro-F1 by epoch]({CURVES})" if "runs" in scores else ""
    return ("".join([*lines, "\n"]) if lines else "Not measured here. ") + advice + curves


def _backbone(name: str, saved: SavedBackbone) -> str:
    first, licence = saved.conversions[0], saved.origin.licence or "see its source"
    error = "" if first.precision == "full" else f", with an error of {first.error:.1%}"
    return (
        f"{_code(name)} in {first.precision} precision{error}. Its weights have the SHA-256 "
        f"{saved.origin.sha256}. Licence: {licence}."
    )


def _code(text: str) -> str:
    """Users' text as a code span, so that it is never read as markup."""
    return "`" + " ".join(text.replace("`", "'").split()) + "`"
