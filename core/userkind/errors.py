"""The one exception that userkind raises for anything that a user can put right."""

from collections.abc import Iterable


class UserkindError(ValueError):
    """A problem with the input, the settings or the installation. The message says what to do."""


def listing(names: Iterable[object], limit: int = 40) -> str:
    """Names for an error message, cut short when there are many."""
    shown = [str(name) for name in names]
    more = f" and {len(shown) - limit} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + more if shown else "none"
