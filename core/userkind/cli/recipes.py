"""The options with which `train` and `evaluate` choose labels and a recipe."""

import tomllib
from collections.abc import Callable
from typing import Any

import click

from userkind.cli.inputs import asset_option, device_option, pairs


def settings_of(
    ctx: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, Any]:
    return {key.strip(): _value(text) for key, text in pairs(ctx, option, given).items()}


def _value(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text.strip()  # a bare word


def recipe_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add `target`, `recipe`, `settings`, `assets`, `device` and `group`."""
    target = click.option(
        "--target",
        multiple=True,
        metavar="COL",
        help="The column of labels. Repeat it for several targets.",
    )
    recipe = click.option(
        "--recipe", metavar="NAME|FILE", help="What to train: fast by default, or campaign."
    )
    settings = click.option(
        "--set",
        "settings",
        multiple=True,
        metavar="KEY=VALUE",
        callback=settings_of,
        help="Change the recipe, as in head=svm or training.seed=1. Repeatable.",
    )
    group = click.option(
        "--group", metavar="COL", help="Keep accounts that share this value together in each split."
    )
    return target(recipe(settings(asset_option(device_option(group(command))))))
