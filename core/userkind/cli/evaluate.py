"""`userkind evaluate`."""

import json
from typing import Any

import click

from userkind.cli.inputs import Inputs, input_options, show
from userkind.cli.recipes import recipe_options


@click.command("evaluate")
@input_options
@recipe_options
@click.option(
    "--model", metavar="DIR", help='Score a trained model, or "default", instead of a recipe.'
)
@click.option("--folds", metavar="N|COL", help="A number of folds, or their column. Default: 5.")
@click.option("--test-fold", metavar="K", help="Score this fold only.")
@click.option("--ablate", is_flag=True, help="Compare baselines, each modality alone, and all.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
def command(
    inputs: Inputs, model: str | None, folds: str | None, as_json: bool, **options: Any
) -> None:
    """Score a recipe by cross-validation on FILE..., or a trained model."""
    from userkind.inference import load
    from userkind.registry import load_recipe
    from userkind.training import evaluate
    from userkind.training.fitting import max_posts

    trained = None if model is None else load(model, options["assets"], options["device"])
    recipe = load_recipe(options["recipe"], options["settings"], options["assets"])
    data = inputs.read(trained.max_posts if trained else max_posts(recipe, options["device"]))
    split = int(folds) if folds and folds.isdecimal() else folds
    result = evaluate(data, model=trained, folds=split, **options)
    show(json.dumps(result.to_dict(), indent=2) if as_json else result)
