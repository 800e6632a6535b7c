"""`plugins`: what is installed, and whether each plugin is ready for use."""

import re
from importlib.metadata import PackageNotFoundError, distribution, requires
from typing import Any

from userkind.discovery import KINDS, Offer, catalogue
from userkind.plugin import Context
from userkind.registry import provider


def plugins() -> list[dict[str, Any]]:
    """A row for each plugin of any kind, and for each entry point that is broken."""
    found = catalogue()
    rows = [_describe(offer) for kind in KINDS for offer in found.of_kind(kind)]
    return rows + [
        _row(broken.name, None, broken.package, broken.version, f"broken: {broken.reason}")
        for broken in found.failures
    ]


def _describe(offer: Offer) -> dict[str, Any]:
    extra = provider(offer.name) if offer.package == "userkind" else None
    state = f"needs the {extra} extra" if extra and not _is_installed(extra) else "ready"
    row = _row(offer.name, offer.kind, offer.package, offer.version, state)
    if offer.kind != "extractor":
        return row
    if any(field.is_required() for field in offer.cls.Options.model_fields.values()):
        return row  # its inputs and width wait on a recipe
    try:
        extractor = offer.cls(offer.cls.Options(), Context())
        width = extractor.output.width or None  # a backbone's waits on its weights
        return row | {"inputs": list(extractor.fields), "width": width}
    except Exception as error:
        return row | {"state": f"broken: {type(error).__name__}: {error}"}


def _row(name: str, kind: str | None, package: str, version: str, state: str) -> dict[str, Any]:
    origin = {"package": package, "version": version}
    return {"name": name, "kind": kind, **origin, "inputs": [], "width": None, "state": state}


def _is_installed(extra: str) -> bool:
    wanted = (line for line in requires("userkind") or [] if line.endswith(f"extra == '{extra}'"))
    try:
        return all(distribution(re.split(r"[^\w.-]", line)[0]) for line in wanted)
    except PackageNotFoundError:
        return False
