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
@click.option("--unseen", is_flag=True, help="Keep tested accounts out of graphs and word vectors.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
def command(
    inputs: Inputs, model: str | None, folds: str | None, as_json: bool, **options: Any
) -> None:
    """Score a recipe by cross-validation on FILE..., or a trained model."""
    from userkind.inference import load
    from userkind.registry import load_recipe
    from userkind.training import evaluate
    from userkind.training.kit import needs_of

    if not options["target"]:
        raise click.UsageError("Missing option '--target'.")
    trained = None if model is None else load(model, options["assets"], options["device"])
    recipe = load_recipe(options["recipe"], options["settings"], options["assets"])
    needs_of([] if trained else [recipe], options["device"])  # shows a misspelt setting at once
    split = int(folds) if folds and folds.isdecimal() else folds
    result = evaluate(inputs.read(), model=trained, folds=split, **options)
    show(json.dumps(result.to_dict(), indent=2) if as_json else result)
