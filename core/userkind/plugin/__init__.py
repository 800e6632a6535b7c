"""All that a plugin author imports."""

from userkind.errors import UserkindError
from userkind.plugin.hooks import hookimpl
from userkind.plugin.reader import Activity, Profile, Reader, html_to_text

__all__ = ["Activity", "Profile", "Reader", "UserkindError", "hookimpl", "html_to_text"]
