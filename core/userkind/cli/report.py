"""`userkind report`."""

import json
from pathlib import Path

import click

from userkind.cli.inputs import Inputs, input_options, model_options, show
from userkind.errors import UserkindError
from userkind.files import check_output, written_whole


@click.command("report")
@input_options
@model_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, readable=False),
    help="A .json file to write, instead of printing.",
)
def command(
    inputs: Inputs,
    folder: str | None,
    assets: dict[str, str],
    device: str,
    coarse: bool,
    min_confidence: float,
    as_json: bool,
    output: str | None,
) -> None:
    """Count the accounts, posts, reposts and likes in FILE... by type of account."""
    from userkind.campaign import report
    from userkind.inference import load

    if output is not None:
        check_output(output, [*inputs.paths, *assets.values()])
        if Path(output).suffix.lower() != ".json":
            raise UserkindError(f"Cannot write a report in {output}. End the name in .json.")
    model = load(folder, assets, device)
    data = inputs.read()
    result = report(data, model, coarse=coarse, min_confidence=min_confidence)
    document = json.dumps(result.to_dict(), indent=2)
    if output is None:
        show(document if as_json else result)
        return
    with written_whole(output) as draft:
        draft.write_text(document + "\n", encoding="utf-8")
