"""`userkind train`."""

from typing import Any

import click

from userkind.cli.inputs import Inputs, input_options, show
from userkind.cli.recipes import recipe_options
from userkind.files import check_output


@click.command("train")
@input_options
@recipe_options
@click.option("--weights", metavar="COL", help="A column that says how much each account counts.")
@click.option("-o", "--output", required=True, metavar="DIR", help="The model folder to write.")
def command(inputs: Inputs, output: str, **options: Any) -> None:
    """Learn the labels of the accounts in FILE..., or a --campaign's classes, and write a model."""
    from tabulate import tabulate

    from userkind.inference.folder import check_destination
    from userkind.registry import campaign_recipe, load_recipe
    from userkind.training.card import RULE_HEADERS, rule_rows
    from userkind.training.fitting import train
    from userkind.training.kit import needs_of

    check_output(output, [*inputs.paths, *options["assets"].values()])
    check_destination(output)
    default = campaign_recipe() if inputs.options["campaign"] else None
    recipe = load_recipe(options["recipe"] or default, options["settings"], options["assets"])
    needs_of([recipe], options["device"])  # a misspelt setting shows before a long read
    model = train(inputs.read(), **options)
    model.save(output)
    weak = model.manifest.scores.get("weak", {})
    for target, counts in model.manifest.trained_on.items():
        classes = ", ".join(f"{count:,} {label}" for label, count in counts.items())
        if own := weak.get(target):
            rows = rule_rows(own["rules"])
            aligned = ["left", "left", "right", "right"] if rows else None
            show(
                tabulate(rows, [target, *RULE_HEADERS[1:]], colalign=aligned, disable_numparse=True)
                + "\n"
            )
            classes += f": {own['labels']:,} of them labelled, and the others guessed"
        click.echo(f"Learned {target} from {classes}.", err=True)
    for target, scores in model.manifest.scores.get("test", {}).items():
        click.echo(
            f"On {scores['n']:,} test accounts, {target} has an accuracy of "
            f"{scores['accuracy']:.1%} and a macro-F1 of {scores['macro_f1']:.3f}.",
            err=True,
        )
    if unmeasured := model.manifest.unmeasured:
        advice = f"The accuracy of {', '.join(unmeasured)} is unmeasured: `label` some accounts."
    else:
        advice = "" if weak else "For its accuracy, run `evaluate` with these options, less -o."
    click.echo(f"Wrote {output}. {advice}".strip(), err=True)
