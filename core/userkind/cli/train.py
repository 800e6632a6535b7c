"""`userkind train`."""

from typing import Any

import click

from userkind.cli.inputs import Inputs, input_options
from userkind.cli.recipes import recipe_options
from userkind.files import check_output


@click.command("train")
@input_options
@recipe_options
@click.option("--weights", metavar="COL", help="A column that says how much each account counts.")
@click.option("-o", "--output", required=True, metavar="DIR", help="The model folder to write.")
def command(inputs: Inputs, output: str, **options: Any) -> None:
    """Learn the labels of the accounts in FILE..., and write a model."""
    from userkind.inference.folder import check_destination
    from userkind.registry import load_recipe
    from userkind.training.fitting import train
    from userkind.training.kit import needs_of

    check_output(output, [*inputs.paths, *options["assets"].values()])
    check_destination(output)
    recipe = load_recipe(options["recipe"], options["settings"], options["assets"])
    needs_of([recipe], options["device"])  # a misspelt setting shows before a long read
    model = train(inputs.read(), **options)
    model.save(output)
    for target, counts in model.manifest.trained_on.items():
        classes = ", ".join(f"{count:,} {label}" for label, count in counts.items())
        click.echo(f"Learned {target} from {classes}.", err=True)
    for target, scores in model.manifest.scores.get("test", {}).items():
        click.echo(
            f"On {scores['n']:,} test accounts, {target} has an accuracy of "
            f"{scores['accuracy']:.1%} and a macro-F1 of {scores['macro_f1']:.3f}.",
            err=True,
        )
    click.echo(
        f"Wrote {output}. For its accuracy, run `evaluate` with these options, less -o.", err=True
    )
