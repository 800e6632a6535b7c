"""Files in, accounts out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from userkind.readers.archive import Archive
    from userkind.readers.dataset import Dataset
    from userkind.readers.inspection import Inspection, inspect
    from userkind.readers.scanning import read, scan

_HOMES = {
    "Archive": "archive",
    "Dataset": "dataset",
    "Inspection": "inspection",
    "inspect": "inspection",
    "read": "scanning",
    "scan": "scanning",
}

__all__ = ["Archive", "Dataset", "Inspection", "inspect", "read", "scan"]


def __getattr__(name: str) -> Any:
    # Discovery imports this package on every run, and must not pay for polars.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
