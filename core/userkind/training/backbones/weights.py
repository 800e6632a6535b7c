"""Finds a backbone's files in a folder or on huggingface.co, and checks its weights."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from userkind.errors import UserkindError, listing
from userkind.networks import Origin
from userkind.plugin import Backbone
from userkind.progress import on_terminal
from userkind.registry import known_weights

# Only safetensors: the other formats are pickles.
_WEIGHTS = ("model.safetensors", "open_clip_model.safetensors")
_NAME = re.compile(r"\w[\w.-]*(?:/[\w.-]+)?")


@dataclass(frozen=True)
class Weights:
    """A model's files on this machine, and the checksum of each that is used."""

    folder: Path
    checksums: dict[str, str]
    origin: Origin


def find_weights(backbone: Backbone) -> Weights:
    given, known = backbone.options.model, {}
    folder = Path(given).expanduser()
    if not folder.is_dir():
        if not _NAME.fullmatch(given):
            raise UserkindError(f'The model "{given}" is neither a folder nor a name on the hub.')
        known = known_weights(repository := backbone.repository())
        folder = _downloaded(repository, [*backbone.files, *_WEIGHTS])
    weights = next((name for name in _WEIGHTS if (folder / name).is_file()), _WEIGHTS[0])
    needed = [weights, *backbone.files]
    if absent := [name for name in needed if not (folder / name).is_file()]:
        raise UserkindError(
            f"The model {given} has no {listing(absent)}, which {backbone.name} needs."
        )
    checksums = {name: _digest(folder / name) for name in needed}
    expected = backbone.options.sha256 or known.get("sha256")
    if expected and checksums[weights] != expected.lower():
        raise UserkindError(
            f"{folder / weights} has the SHA-256 {checksums[weights]}, and not {expected}. "
            "Delete it and get it again. If you trust it, set the extractor's sha256 to its own."
        )
    return Weights(folder, checksums, Origin(checksums[weights], known.get("licence")))


def _downloaded(repository: str, names: list[str]) -> Path:
    """The hub's client shows progress, keeps the files, and works offline once it has them."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    if not on_terminal():
        disable_progress_bars()
    try:
        return Path(snapshot_download(repository, allow_patterns=names))
    except (OSError, ValueError) as error:
        raise UserkindError(
            f"Cannot get {repository} from huggingface.co ({type(error).__name__}). Check the "
            "connection and the name, which is OWNER/MODEL. A folder with its files will do too."
        ) from error


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
