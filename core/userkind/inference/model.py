"""A trained model, ready to predict."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from userkind.accounts import Accounts
from userkind.assets import check_assets, checksum, read_assets
from userkind.devices import resolve
from userkind.errors import UserkindError, listing
from userkind.fields import FIELDS
from userkind.files import PathLike, shipped
from userkind.in_memory import as_accounts
from userkind.inference import folder
from userkind.inference.encoding import gaps_reported
from userkind.inference.exported import read_exported
from userkind.inference.manifest import Manifest
from userkind.inference.predictions import Answerer, Judgement, Predictions
from userkind.inference.pseudonyms import Pseudonyms, check_kept, key_of
from userkind.inference.restoring import restore
from userkind.inference.runner import Runner, joined
from userkind.plugin import Backbone, Context
from userkind.progress import progress


def load(
    path: PathLike | None = None, assets: Mapping[str, PathLike] | None = None, device: str = "auto"
) -> Model:
    """Open a model folder, an exported file or the default model, with its training's `assets`.

    With the `device` "auto", backbones run on a GPU if one works. "cuda" puts all the graphs there.
    """
    if path is None or (path == "default" and not Path(path).exists()):
        path = shipped("models/default")
    manifest, files = (
        read_exported(Path(path)) if Path(path).is_file() else folder.read_folder(path)
    )
    contents = read_assets(assets or {}, manifest.assets)
    try:
        return Model(manifest, files, contents, name=Path(path).resolve().name, device=device)
    except (ValueError, EOFError, MemoryError, RecursionError) as error:
        if isinstance(error, UserkindError):
            raise
        raise UserkindError(f"The model {path} is damaged ({error!r}). Copy it again.") from error


class Model:
    """Tells the types of accounts. Safe to share between threads, and to send to processes."""

    def __init__(
        self,
        manifest: Manifest,
        files: folder.Files,
        assets: Mapping[str, bytes] = {},
        name: str | None = None,
        device: str = "auto",
    ) -> None:
        check_assets(assets, manifest.assets)
        self._assets, self._device = assets, device
        self.manifest = manifest
        self.files = files
        self.name: str = name or manifest.recipe["name"]
        self.language = manifest.language
        self.targets = manifest.targets
        in_python = {name: e for name, e in manifest.extractors.items() if not e.portable}
        # The model's own graph is too small to gain by a GPU, so it goes there only if asked.
        own_device = "cpu" if device == "auto" else resolve(device)
        seed = manifest.recipe["training"]["seed"]
        context = Context(seed, assets, resolve(device) if in_python else own_device)
        extractors = {name: restore(name, e, files, context) for name, e in in_python.items()}
        self.extractors = extractors
        self.has_backbones = any(isinstance(e, Backbone) for e in extractors.values())
        self.max_posts = max([1, *(extractor.max_posts for extractor in extractors.values())])
        self.fields = {*manifest.inputs, *(f for e in extractors.values() for f in e.fields)}
        self._known = self.fields.union(FIELDS)
        self.answerers = {name: Answerer(name, target) for name, target in self.targets.items()}
        try:
            self._runner = Runner(files[folder.GRAPH], manifest.inputs, extractors, own_device)
        except Exception as error:  # ONNX Runtime's exceptions share no base class
            raise UserkindError(f"ONNX Runtime cannot open the model: {error}") from error
        self._check_graph()

    def _check_graph(self) -> None:
        """The checksums cover every file but the manifest, so it is tried against the graph."""
        try:
            self.predict([])
        except UserkindError:
            raise
        except Exception as error:
            message = f"The model's {folder.MANIFEST} does not match its graph ({error!r})."
            raise UserkindError(message) from error

    @cached_property
    def checksums(self) -> dict[str, str]:
        """Of the files that decide its answers."""
        working = (name for name in self.files if name == folder.GRAPH or "/" in name)
        return {name: checksum(self.files[name]) for name in sorted(working)}

    @property
    def version(self) -> str:
        """A digest that is the same for every copy of the model, and for no other."""
        return checksum(repr([self.checksums, self.targets, self.manifest.assets]).encode())[:12]

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.manifest, self.files, self._assets, self.name, self._device)

    def __repr__(self) -> str:
        targets = {name: target.classes for name, target in self.targets.items()}
        return f"<Model {self.name}: {targets}>"

    def save(self, path: PathLike) -> None:
        """Write the model's folder, whole or not at all. Only an earlier model is replaced."""
        folder.write_folder(path, self.manifest, self.files)

    def predict(
        self,
        data: Any,
        *,
        coarse: bool = False,
        min_confidence: float = 0.0,
        keep: Sequence[str] = (),
        explain: bool = False,
        pseudonymise: bool | str = False,
    ) -> Predictions:
        """A row for each dict or Account of a list, row of a frame, or account of `userkind.read`.

        `coarse` gives parent classes only. An answer below `min_confidence` falls back to its
        parent, then to "unknown". The columns in `keep` are passed through. `explain` adds how
        much each modality moved the answer, and the words behind it. `pseudonymise` replaces ids
        and handles with keyed hashes, and may be the key.
        """
        accounts = self._accounts(data)
        kept = [accounts.header(name) for name in ([keep] if isinstance(keep, str) else keep)]
        if pseudonymise:
            check_kept(accounts, kept)
        judgements = self._judged(accounts)
        columns: dict[str, list[Any] | np.ndarray] = {
            name: [text or None for text in accounts.texts(name)] for name in ("id", "handle")
        }
        for name, judgement in judgements.items():
            columns |= self.answerers[name].columns(*judgement, coarse, min_confidence)
        if explain:
            from userkind.inference.explanation import explanation

            with gaps_reported(quietly=True):
                columns |= explanation(self._runner, self.targets, accounts, columns)
        if pseudonymise:
            hashes = Pseudonyms(key_of(pseudonymise))
            columns |= {name: hashes.of(name, columns[name]) for name in ("id", "handle")}
            # An explanation's words may be a handle's or a name's.
            words = tuple(f"{name}_words_" for name in self.targets)
            columns = {name: v for name, v in columns.items() if not name.startswith(words)}
        types = {}
        for name in kept:
            if name not in ("id", "handle"):  # a kept label must not replace the answer
                shown = f"{name}_given" if name in columns else name
                columns[shown] = accounts.values(name)
                types[shown] = getattr(accounts.columns[name], "dtype", None)
        return Predictions(columns, data.index if hasattr(data, "iterrows") else None, types)

    def judge(self, data: Any) -> dict[str, Judgement]:
        """For each target, what the graph gives: the arrays behind `predict`."""
        return self._judged(self._accounts(data))

    def _accounts(self, data: Any) -> Accounts:
        accounts = as_accounts(data, self.fields, self.max_posts)
        if accounts.columns and self._known.isdisjoint(accounts.columns):
            raise UserkindError(
                f"None of these is a field that the model reads: {listing(accounts.columns)}. "
                f"It reads: {listing(sorted(self.fields))}."
            )
        return accounts

    def _judged(self, accounts: Accounts) -> dict[str, Judgement]:
        with gaps_reported():
            outputs = self._outputs(accounts)
        judgements = {
            name: Judgement(outputs[f"{name}:probabilities"], outputs[f"{name}:answer"])
            for name in self.targets
        }
        for name, judgement in judgements.items():
            self.answerers[name].check(judgement, len(accounts))
        return judgements

    def _outputs(self, accounts: Accounts) -> dict[str, np.ndarray]:
        if not accounts:  # the graph takes no empty batch
            return {name: one[:0] for name, one in self._outputs(Accounts({}, 1)).items()}
        if len(accounts) <= self._runner.chunk:
            return self._runner.run(self._runner.feed(accounts))
        chunks = self._runner.chunks(accounts)
        return joined(progress(chunks, "Predicting", -(-len(accounts) // self._runner.chunk)))
