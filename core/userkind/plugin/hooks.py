"""The hooks through which a package offers its extractors, readers, heads and templates."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from userkind.plugin.extractor import Extractor
    from userkind.plugin.head import Head
    from userkind.plugin.reader import Reader
    from userkind.plugin.template import Template

GROUP = "userkind"
CONTRACT = 1  # a plugin's module names the version that it is written for as `userkind_contract`

hookspec = pluggy.HookspecMarker(GROUP)
hookimpl = pluggy.HookimplMarker(GROUP)


@hookspec
def userkind_extractors() -> list[type[Extractor]]:
    """The extractors that this package offers."""
    raise NotImplementedError


@hookspec
def userkind_readers() -> list[type[Reader]]:
    """The readers that this package offers."""
    raise NotImplementedError


@hookspec
def userkind_heads() -> list[type[Head]]:
    """The heads that this package offers."""
    raise NotImplementedError


@hookspec
def userkind_templates() -> list[type[Template]]:
    """The campaign files that this package offers to `userkind init`."""
    raise NotImplementedError
