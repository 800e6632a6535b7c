"""Finds installed plugins through entry points. One broken plugin never stops the others."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING, Any

import pluggy

from userkind.errors import UserkindError, listing
from userkind.plugin import hooks

if TYPE_CHECKING:
    from userkind.plugin import Extractor, Head, Reader

KINDS = ("extractor", "reader", "head")


@dataclass(frozen=True)
class Offer:
    """One extractor, reader or head, and the package that it comes from."""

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
            reason = f"{type(error).__name__}: {error}"
            found.failures.append(Failure(point.name, *_origin(point), reason))
            continue
        for offer in offers:
            first = found.offers.setdefault((offer.kind, offer.name), offer)
            if first.cls is not offer.cls:
                reason = f"the {offer.kind} name {offer.name} is taken by {first.package}"
                found.failures.append(Failure(point.name, *_origin(point), reason))
    return found


def extractor(name: str) -> type[Extractor]:
    """The extractor of this name."""
    return _find("extractor", name)


def head(name: str) -> type[Head]:
    """The head of this name."""
    return _find("head", name)


def readers() -> list[type[Reader]]:
    """Every reader, the built-in ones first."""
    return [offer.cls for offer in catalogue().of_kind("reader")]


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
    manager.register(point.load())
    manager.check_pending()
    return [
        Offer(kind, cls.name, *_origin(point), cls)
        for kind in KINDS
        for classes in getattr(manager.hook, f"userkind_{kind}s")()
        for cls in classes
    ]


def _find(kind: str, name: str) -> type[Any]:
    found = catalogue()
    if offer := found.offers.get((kind, name)):
        return offer.cls
    broken = "".join(f" The plugin {f.name} is broken ({f.reason})." for f in found.failures)
    names = listing(offer.name for offer in found.of_kind(kind))
    raise UserkindError(
        f'No {kind} named "{name}" is installed. Install the package that provides it, '
        f"or use one of: {names}.{broken}"
    )
