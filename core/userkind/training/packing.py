"""A finished graph and its extractors as a model: its manifest and its files."""

from __future__ import annotations

from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from userkind import discovery
from userkind.assets import checksum
from userkind.inference import Model, Target, folder
from userkind.inference.manifest import Manifest, SavedBackbone, SavedExtractor
from userkind.inference.runner import ATTENTION
from userkind.networks import Compiled
from userkind.onnx_file import serialise
from userkind.plugin import Backbone, Extractor, JointHead, Tensor, Trainable
from userkind.registry import Recipe
from userkind.training.answers import Fused
from userkind.training.card import card
from userkind.training.examples import Examples
from userkind.training.features import Features
from userkind.training.kit import head_of
from userkind.training.labels import class_shares


def pack(
    features: Features,
    outputs: Mapping[str, Tensor],
    fused: Fused,
    targets: dict[str, Target],
    examples: Examples,
    recipe: Recipe,
    device: str,
) -> Model:
    shapes: dict[str, list[int | str]] = {}
    for name, target in targets.items():
        shapes[f"{name}:probabilities"] = ["accounts", len(target.classes)]
        shapes[f"{name}:answer"] = ["accounts"]
    attention = {name + ATTENTION: weights for name, weights in fused.attention.items()}
    shapes |= {name: [f"{name} pieces", f"{name} length"] for name in attention}
    file = serialise(features.graph, {**outputs, **attention}, shapes)
    used = [*fused.used, *recipe.rules]
    stock, in_python = features.feeding(file)
    assets = {k: v for e in in_python.values() for k, v in e.context.assets.items()}
    described = recipe.model_dump(mode="json")
    for name, options in described["extractors"].items():
        if issubclass(discovery.extractor(options["use"]), Backbone):
            described["extractors"][name] = _without_path(options)
    manifest = Manifest(
        userkind=version("userkind"),
        targets=targets,
        inputs=stock,
        extractors={
            name: _saved(extractor)
            for name, extractor in features.extractors.items()
            if name in in_python or (extractor.is_portable() and name in used)
        },
        assets={name: checksum(content) for name, content in assets.items()},
        recipe=described,
        trained_on=examples.counts,
        priors={name: _prior(recipe, examples, name, t) for name, t in targets.items()},
        scores=fused.scores,
    )
    files = {folder.GRAPH: file.content}
    for name, extractor in in_python.items():
        passing = extractor.training_state if isinstance(extractor, Trainable) else ()
        files |= folder.pack_state(
            name, {k: v for k, v in extractor.state.items() if k not in passing}
        )
        if compiled := _compiled(extractor):
            files |= {network.conversion.file: network.content for network in compiled.networks}
    files[folder.CARD] = card(manifest, files).encode()
    return Model(manifest, files, assets, device=device)


def _prior(recipe: Recipe, examples: Examples, name: str, target: Target) -> list[float]:
    """The mix of classes that the head learned from, once every weight is applied."""
    shares = class_shares(target, examples.labels[name], examples.weights)
    if isinstance(head := head_of(recipe), JointHead):
        shares **= 1 - head.options.balance
    return [round(share, 6) for share in (shares / shares.sum()).tolist()]


def _without_path(options: dict[str, Any]) -> dict[str, Any]:
    """Where a backbone's folder lies is the user's own business, and a model never opens it."""
    weights = Path(options.get("model", "")).expanduser()
    is_path = "model" in options and (weights.is_dir() or weights.is_absolute())
    return options | {"model": weights.resolve().name} if is_path else options


def _compiled(extractor: Extractor) -> Compiled | None:
    return extractor.compiled if isinstance(extractor, Backbone) else None


def _saved(extractor: Extractor) -> SavedExtractor:
    backbone, options = None, extractor.options.model_dump(mode="json")
    if compiled := _compiled(extractor):
        frozen, tuned = (n.conversion if n else None for n in (compiled.frozen, compiled.tuned))
        backbone = SavedBackbone(compiled.origin, compiled.width, frozen, tuned)
    calibrated = backbone is not None and any(graph.calibrated for graph in backbone.conversions)
    return SavedExtractor(
        use=extractor.name,
        package=discovery.catalogue().offers["extractor", extractor.name].package,
        revision=extractor.revision,
        options=_without_path(options) if backbone else options,
        portable=extractor.is_portable(),
        fit_on_corpus=extractor.fit_on == "corpus" or calibrated,
        backbone=backbone,
    )
