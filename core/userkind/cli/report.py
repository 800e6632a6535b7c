"""`userkind report`."""

from typing import Any

import click

from userkind.cli.inputs import Answering, Inputs, input_options, model_options, scale_options, show
from userkind.files import check_output

naming_option = click.option(
    "--name-individuals",
    is_flag=True,
    help="Name people beside their inferred types. By default only sure organizations are named.",
)


@click.command("report")
@input_options
@model_options
@scale_options
@click.option(
    "--audit",
    metavar="FILE",
    help="Answers for a random sample, from `label --audit`: gives intervals.",
)
@click.option("--by", metavar="COLUMN", help='Compare the groups in this column, or each "file".')
@naming_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
@click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    type=click.Path(dir_okay=False, readable=False),
    help="A .html, .json, .csv or .gexf file to write, instead of printing. Repeatable.",
)
def command(
    inputs: Inputs,
    answering: Answering,
    where: dict[str, Any],
    audit: str | None,
    by: str | None,
    name_individuals: bool,
    as_json: bool,
    outputs: tuple[str, ...],
) -> None:
    """Tell who takes part in FILE..., who gets the attention, and who is central."""
    from userkind.campaign.reporting import check_format, report

    for output in outputs:
        check_output(output, [*inputs.paths, *answering.assets.values(), *filter(None, [audit])])
        check_format(output)
    model = answering.load()
    with inputs.scan(**where) as archive:
        result = report(
            archive,
            model,
            audit=audit,
            by=by,
            name_individuals=name_individuals,
            **answering.options,
        )
    for output in outputs:
        result.save(output)
    if not outputs:
        show(result.to_json() if as_json else result)
