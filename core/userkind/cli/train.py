"""`userkind train`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from userkind.cli.inputs import Inputs, input_options, show
from userkind.cli.recipes import recipe_options
from userkind.files import check_output

if TYPE_CHECKING:
    from userkind.inference.manifest import Manifest


@click.command("train")
@input_options
@recipe_options
@click.option("--weights", metavar="COL", help="A column that says how much each account counts.")
@click.option("-o", "--output", required=True, metavar="DIR", help="The model folder to write.")
def command(inputs: Inputs, output: str, **options: Any) -> None:
    """Learn the labels of the accounts in FILE..., or a --campaign's classes, and write a model."""
    from userkind.inference.folder import check_destination
    from userkind.registry import campaign_recipe, load_recipe
    from userkind.training.fitting import train
    from userkind.training.kit import needs_of

    check_output(output, [*inputs.paths, *options["assets"].values()])
    check_destination(output)
    default = campaign_recipe() if inputs.options["campaign"] else None
    recipe = load_recipe(options["recipe"] or default, options["settings"], options["assets"])
    needs_of([recipe], options["device"])  # a misspelt setting shows before a long read
    model = train(inputs.read(), **options)
    model.save(output)
    _tell_what_it_learned(model.manifest)
    click.echo(f"Wrote {output}. {_advice(model.manifest)}".strip(), err=True)


def _tell_what_it_learned(manifest: Manifest) -> None:
    for target, counts in manifest.trained_on.items():
        classes = ", ".join(f"{count:,} {label}" for label, count in counts.items())
        if weak := manifest.scores.get("weak", {}).get(target):
            show(_rules_table(target, weak["rules"]) + "\n")
            classes += f": {weak['labels']:,} of them labelled, and the others guessed"
        click.echo(f"Learned {target} from {classes}.", err=True)
    for target, scores in manifest.scores.get("test", {}).items():
        click.echo(
            f"On {scores['n']:,} test accounts, {target} has an accuracy of "
            f"{scores['accuracy']:.1%} and a macro-F1 of {scores['macro_f1']:.3f}.",
            err=True,
        )


def _rules_table(target: str, rules: list[dict[str, Any]]) -> str:
    from tabulate import tabulate

    from userkind.training.card import RULE_HEADERS, rule_rows

    aligned = ["left", "left", "right", "right"] if rules else None
    headers = [target, *RULE_HEADERS[1:]]
    return tabulate(rule_rows(rules), headers, colalign=aligned, disable_numparse=True)


def _advice(manifest: Manifest) -> str:
    if unmeasured := manifest.unmeasured:
        return f"The accuracy of {', '.join(unmeasured)} is unmeasured: `label` some accounts."
    if manifest.scores.get("weak"):
        return ""
    return "For its accuracy, run `evaluate` with these options, less -o."
