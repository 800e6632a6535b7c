"""Finds a plugin's checks, and turns whatever goes wrong in one into advice."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from userkind import discovery
from userkind.checks import extractors, heads, readers, templates
from userkind.checks.subject import Subject
from userkind.errors import place_in
from userkind.files import PathLike
from userkind.inference.encoding import gaps_reported

_KINDS: dict[str, tuple[Callable[..., Any], list[Callable[[Any], str | None]]]] = {
    "extractor": (Subject, extractors.CHECKS),
    "head": (heads.subject, heads.CHECKS),
    "reader": (readers.subject, readers.CHECKS),
    "template": (templates.subject, templates.CHECKS),
}


class CheckFailed(AssertionError):
    """What is wrong with a plugin, and how to put it right."""


@dataclass(frozen=True)
class Check:
    """Call it. It returns anything that it measured, or raises `CheckFailed`."""

    test: Callable[[Any], str | None]
    subject: Callable[[], Any]
    module: str

    def __str__(self) -> str:
        return self.test.__name__.replace("_", " ")

    def __call__(self) -> str | None:
        advice = ""
        try:
            subject = self.subject()
            advice = " ".join((self.test.__doc__ or "").split())
            with gaps_reported(quietly=True):
                return self.test(subject)
        except Exception as error:
            problem = str(error) if isinstance(error, ValueError) else repr(error)
            where = place_in(error, self.module)
            raise CheckFailed(f"{problem.rstrip('.')}{where}. {advice}".strip()) from error


def checks_of(
    name: str,
    options: Mapping[str, Any] | None = None,
    assets: Mapping[str, PathLike] | None = None,
) -> list[Check]:
    """For the installed plugin of this name, with these options and assets."""
    offer = discovery.named(name)
    make, tests = _KINDS[offer.kind]
    subject = cache(lambda: make(offer.cls, options or {}, assets or {}))
    return [Check(test, subject, offer.cls.__module__) for test in tests]
