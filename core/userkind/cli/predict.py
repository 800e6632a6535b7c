"""`userkind predict`."""

from typing import Any

import click

from userkind.cli.inputs import Answering, Inputs, input_options, model_options, scale_options
from userkind.files import check_output


@click.command("predict")
@input_options
@model_options
@scale_options
@click.option(
    "--keep", multiple=True, metavar="COL", help="Pass this column or field through. Repeatable."
)
@click.option(
    "--explain", is_flag=True, help="Add how much each modality moved the answer, and its words."
)
@click.option(
    "--pseudonymise",
    "--pseudonymize",
    "pseudonymise",
    is_flag=True,
    help="Replace ids and handles with keyed hashes. USERKIND_KEY may give the key.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, readable=False),
    help="A .csv, .tsv, .jsonl or .parquet file to write, instead of CSV on stdout.",
)
def command(
    inputs: Inputs, answering: Answering, where: dict[str, Any], output: str | None, **columns: Any
) -> None:
    """Give the type of each account in FILE..., one row each."""
    from userkind.inference.output import check_format
    from userkind.predicting import predict

    if output is not None:
        check_output(output, [*inputs.paths, *answering.assets.values()])
        check_format(output)
    model = answering.load()
    with inputs.scan(**where) as archive:
        predict(archive, output, model, **answering.options, **columns)
