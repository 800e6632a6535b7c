"""The one exception that userkind raises for anything that a user can put right."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from traceback import walk_tb


class UserkindError(ValueError):
    """A problem with the input, the settings or the installation. The message says what to do."""


def listing(names: Iterable[object], limit: int = 40) -> str:
    """Names for an error message, cut short when there are many."""
    shown = [str(name) for name in names]
    more = f" and {len(shown) - limit} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + more if shown else "none"


def place_in(error: BaseException, module: str) -> str:
    """The last line of a package that an error, or its cause, passed through, if there is one."""
    places = [
        f" (at {frame.f_code.co_filename}, line {line})"
        for frame, line in walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] == module.partition(".")[0]
    ]
    return (error.__cause__ and place_in(error.__cause__, module)) or "".join(places[-1:])


@contextmanager
def needing(extra: str, purpose: str) -> Iterator[None]:
    """Turn a missing optional library into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UserkindError(
            f"{purpose} needs {error.name}, of the {extra} extra (userkind[{extra}]). "
            f'In your clone of userkind, run: pip install ".[{extra}]"'
        ) from None


@contextmanager
def blaming(plugin: str) -> Iterator[None]:
    """Name the plugin in whatever goes wrong inside it."""
    try:
        yield
    except (UserkindError, ModuleNotFoundError):
        raise
    except Exception as error:
        raise UserkindError(f"The {plugin} failed: {type(error).__name__}: {error}") from error
