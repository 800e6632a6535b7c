"""All that a plugin author imports."""

from userkind.errors import UserkindError
from userkind.plugin.hooks import hookimpl
from userkind.plugin.reader import Reader

__all__ = ["Reader", "UserkindError", "hookimpl"]
