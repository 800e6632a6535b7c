"""`userkind predict`."""

import click

from userkind.cli.inputs import Inputs, input_options, model_options
from userkind.files import check_output


@click.command("predict")
@input_options
@model_options
@click.option(
    "--keep", multiple=True, metavar="COL", help="Pass this column or field through. Repeatable."
)
@click.option(
    "--explain", is_flag=True, help="Add how much each modality moved the answer, and its words."
)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, readable=False),
    help="A .csv, .tsv, .jsonl or .parquet file to write, instead of CSV on stdout.",
)
def command(
    inputs: Inputs,
    folder: str | None,
    assets: dict[str, str],
    device: str,
    coarse: bool,
    min_confidence: float,
    keep: tuple[str, ...],
    explain: bool,
    output: str | None,
) -> None:
    """Give the type of each account in FILE..., one row each."""
    from userkind.inference import load
    from userkind.inference.output import check_format, write

    if output is not None:
        check_output(output, [*inputs.paths, *assets.values()])
        check_format(output)
    model = load(folder, assets, device)
    data = inputs.read()
    predictions = model.predict(
        data, coarse=coarse, min_confidence=min_confidence, keep=keep, explain=explain
    )
    write(predictions.to_polars(), output)
