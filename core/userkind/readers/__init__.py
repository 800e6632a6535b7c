"""Files in, accounts out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from userkind.readers.dataset import Dataset, read
    from userkind.readers.inspection import Inspection, inspect

__all__ = ["Dataset", "Inspection", "inspect", "read"]


def __getattr__(name: str) -> Any:
    # Discovery imports this package on every run, and must not pay for polars.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = "dataset" if name in ("Dataset", "read") else "inspection"
    return getattr(import_module(f"{__name__}.{home}"), name)
