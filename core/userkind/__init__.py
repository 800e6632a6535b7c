"""Who takes part in a social-media campaign: organizations, women, men, or your own types."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from userkind.accounts import Account, Accounts, Post
    from userkind.campaign import Report, report
    from userkind.campaign.avatars import fetch_avatars
    from userkind.campaign.live import watch
    from userkind.errors import UserkindError
    from userkind.estimator import UserkindClassifier
    from userkind.exporting import export
    from userkind.inference import Model, Predictions, load
    from userkind.inventory import plugins
    from userkind.labelling.sheet import draw_audit
    from userkind.labelling.templates import init
    from userkind.predicting import predict
    from userkind.readers import Archive, Dataset, inspect, read, scan
    from userkind.training import Evaluation, evaluate, train

# Loaded on first use, so that an app which only predicts imports no reader or trainer.
_HOMES = {
    "accounts": ("Account", "Accounts", "Post"),
    "campaign": ("Report", "report"),
    "campaign.avatars": ("fetch_avatars",),
    "campaign.live": ("watch",),
    "errors": ("UserkindError",),
    "estimator": ("UserkindClassifier",),
    "exporting": ("export",),
    "inference": ("Model", "Predictions", "load"),
    "inventory": ("plugins",),
    "labelling.sheet": ("draw_audit",),
    "labelling.templates": ("init",),
    "predicting": ("predict",),
    "readers": ("Archive", "Dataset", "inspect", "read", "scan"),
    "training": ("Evaluation", "evaluate", "train"),
}

__all__ = [
    "Account",
    "Accounts",
    "Archive",
    "Dataset",
    "Evaluation",
    "Model",
    "Post",
    "Predictions",
    "Report",
    "UserkindClassifier",
    "UserkindError",
    "draw_audit",
    "evaluate",
    "export",
    "fetch_avatars",
    "init",
    "inspect",
    "load",
    "plugins",
    "predict",
    "read",
    "report",
    "scan",
    "train",
    "watch",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"userkind.{module}"), name)
    raise AttributeError(f"module 'userkind' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
