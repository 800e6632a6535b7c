"""Readies a backbone for training: its weights, its state, and the graph of its frozen part."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version
from itertools import islice
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from userkind import cache
from userkind.accounts import Accounts
from userkind.assets import checksum
from userkind.inference.encoding import encode, keys_of, prepared
from userkind.inference.feeds import input_rows
from userkind.inference.folder import fingerprint, pack_state, unpack_state
from userkind.inference.runner import CHUNK
from userkind.networks import Compiled, Conversion, Network
from userkind.plugin import Backbone, Unusable
from userkind.progress import progress
from userkind.training.backbones.weights import Weights, find_weights

if TYPE_CHECKING:
    from torch import nn

_SAMPLES = 64
_BESIDE_THE_GRAPH = {"model", "field", "sha256", "epochs", "learning_rate"}

log = logging.getLogger("userkind")


@dataclass
class Pretrained:
    """A backbone with its weights, and a few of its inputs with which to convert and check it."""

    backbone: Backbone
    weights: Weights
    samples: list[np.ndarray]

    @cached_property
    def parts(self) -> tuple[nn.Module | None, nn.Module]:
        """For fine-tuning: what stays frozen, and what is tuned."""
        return self.backbone.split(self.backbone.network(self.weights.folder))

    def export(self, network: nn.Module, samples: list[np.ndarray]) -> bytes:
        from userkind.training.backbones.export import export

        return export(network, max(samples, key=len), self.backbone.ragged)

    def convert(self, graph: bytes, precision: str, samples: list[np.ndarray]) -> Network:
        from userkind.training.backbones.precision import converted

        options, device = self.backbone.options, self.backbone.context.device
        return converted(graph, samples, precision, device, f"{options.model} on {options.field}")


def set_up(backbone: Backbone, accounts: Accounts, exports: dict[str, bytes]) -> Pretrained | None:
    """Compile it and run it on these accounts. If none has a usable input, nothing is fetched.

    `exports` keeps full-precision graphs for the other extractors that use the same network.
    """
    rows = input_rows(backbone, accounts)[1]
    keys = keys_of(backbone, rows)
    distinct = {key: row for key, row in zip(keys, rows, strict=True) if key}
    if not distinct:
        return None
    weights = find_weights(backbone)
    backbone.state = unpack_state("", pack_state("", backbone.configure(weights.folder)))
    arrays = (prepared(backbone, distinct[key]) for key in sorted(distinct))
    samples = list(islice((a for a in arrays if not isinstance(a, Unusable)), _SAMPLES))
    pretrained = Pretrained(backbone, weights, samples)
    backbone.compiled = Compiled(weights.origin, fingerprint(backbone))
    if samples and not backbone.options.epochs:
        frozen = _frozen(pretrained, lambda: backbone.network(weights.folder), exports)
        width = frozen(samples[0][None]).shape[1]
        backbone.compiled = replace(backbone.compiled, frozen=frozen, width=width)
    elif samples and (trunk := pretrained.parts[0]) is not None:
        frozen = _frozen(pretrained, lambda: trunk, exports)
        backbone.compiled = replace(backbone.compiled, frozen=frozen)
    sourced = [row for key, row in zip(keys, rows, strict=True) if key]
    for start in progress(range(0, len(sourced), CHUNK), f"Running {backbone.options.model}"):
        encode(backbone, sourced[start : start + CHUNK])
    return pretrained if samples else None


def _frozen(
    pretrained: Pretrained, load: Callable[[], nn.Module], exports: dict[str, bytes]
) -> Network:
    """Its graph. A precision is checked on the samples, so the cache holds it for these alone."""
    backbone, samples = pretrained.backbone, pretrained.samples
    options, device = backbone.options, backbone.context.device
    parts: list[Any] = [version("userkind"), backbone.name, backbone.revision, device]
    parts += [pretrained.weights.checksums, options.model_dump_json(exclude=_BESIDE_THE_GRAPH)]
    network = repr([*parts, bool(options.epochs)])
    key = checksum(repr([network, *(checksum(sample.tobytes()) for sample in samples)]).encode())
    if note := cache.read(f"backbones/{key}.json"):
        saved = msgspec.json.decode(note, type=Conversion)
        if (content := cache.read(saved.file)) and checksum(content) == saved.checksum:
            return Network(saved, content, device)
    if network not in exports:
        log.info("Converting %s to ONNX.", options.model)
        exports[network] = pretrained.export(load(), samples)
    made = pretrained.convert(exports[network], options.precision, samples)
    cache.write(made.conversion.file, made.content)
    cache.write(f"backbones/{key}.json", msgspec.json.encode(made.conversion))
    return made
