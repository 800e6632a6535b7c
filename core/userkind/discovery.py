"""Finds installed plugins through entry points. One broken plugin never stops the others."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from itertools import chain
from typing import Any

import pluggy

from userkind.errors import UserkindError, listing, place_in
from userkind.plugin import Extractor, Head, Reader, Template, hooks

KINDS: dict[str, type[Any]] = {
    "extractor": Extractor,
    "reader": Reader,
    "head": Head,
    "template": Template,
}


@dataclass(frozen=True)
class Offer:
    """One extractor, reader, head or template, and the package that it comes from."""

    kind: str
    name: str
    package: str
    version: str
    cls: type[Any]


@dataclass(frozen=True)
class Failure:
    """An entry point that could not be used, and why."""

    name: str
    package: str
    version: str
    reason: str


@dataclass
class Catalogue:
    """Everything that the installed packages offer."""

    offers: dict[tuple[str, str], Offer] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)

    def of_kind(self, kind: str) -> list[Offer]:
        return [offer for offer in self.offers.values() if offer.kind == kind]


@cache
def catalogue() -> Catalogue:
    """Load each entry point once. Ours come first, so that no package can take their names."""
    found = Catalogue()
    points = entry_points(group=hooks.GROUP)
    for point in sorted(points, key=lambda p: (_origin(p)[0] != "userkind", p.name)):
        try:
            offers = _offers(point)
        except (Exception, SystemExit) as error:
            found.failures.append(Failure(point.name, *_origin(point), _reason(error, point)))
            continue
        for offer in offers:
            first = found.offers.setdefault((offer.kind, offer.name), offer)
            if first.cls is not offer.cls:
                reason = f"the {offer.kind} name {offer.name} is taken by {first.package}"
                found.failures.append(Failure(point.name, *_origin(point), reason))
    return found


def extractor(name: str) -> type[Extractor]:
    """The extractor of this name."""
    return _find(name, "extractor").cls


def head(name: str) -> type[Head]:
    """The head of this name."""
    return _find(name, "head").cls


def named(name: str) -> Offer:
    """The plugin of this name, of whichever kind."""
    return _find(name, *KINDS)


def readers() -> list[type[Reader]]:
    """Every reader, the built-in ones first."""
    return [offer.cls for offer in catalogue().of_kind("reader")]


def _reason(error: BaseException, point: EntryPoint) -> str:
    kind = "" if isinstance(error, UserkindError) else f"{type(error).__name__}: "
    return f"{kind}{error}{place_in(error, point.module)}"


def _origin(point: EntryPoint) -> tuple[str, str]:
    return _describe(point.dist) if point.dist else ("", "")


@cache
def _describe(distribution: Any) -> tuple[str, str]:
    metadata = distribution.metadata
    return metadata["Name"], metadata["Version"]


def _offers(point: EntryPoint) -> list[Offer]:
    # A manager for each entry point: pluggy's own loader stops at the first that fails.
    manager = pluggy.PluginManager(hooks.GROUP)
    manager.add_hookspecs(hooks)
    manager.register(module := point.load())
    if (contract := getattr(module, "userkind_contract", 1)) != hooks.CONTRACT:
        raise UserkindError(
            f"it is written for version {contract} of the plugin contract, and this userkind has "
            f"version {hooks.CONTRACT}. Upgrade the older of the two"
        )
    manager.check_pending()
    offers = []
    for kind, base in KINDS.items():
        for cls in chain.from_iterable(getattr(manager.hook, f"userkind_{kind}s")()):
            if not (isinstance(cls, type) and issubclass(cls, base) and hasattr(cls, "name")):
                raise UserkindError(f"{cls!r} is no subclass of {base.__name__} with a name")
            offers.append(Offer(kind, cls.name, *_origin(point), cls))
    if not offers:
        raise UserkindError("it offers nothing. Mark its userkind_extractors with @hookimpl")
    return offers


def _find(name: str, *kinds: str) -> Offer:
    found = catalogue()
    offers = [offer for kind in kinds for offer in found.of_kind(kind)]
    if offer := next((offer for offer in offers if offer.name == name), None):
        return offer
    if failure := next((failure for failure in found.failures if failure.name == name), None):
        raise UserkindError(f"The plugin {name} is broken: {failure.reason}.")
    broken = "".join(f" The plugin {f.name} is broken ({f.reason})." for f in found.failures)
    raise UserkindError(
        f'No {kinds[0] if len(kinds) == 1 else "plugin"} named "{name}" is installed. Install the '
        f"package that provides it, or use one of: {listing(o.name for o in offers)}.{broken}"
    )
