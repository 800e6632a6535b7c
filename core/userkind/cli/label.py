"""`userkind label`."""

import click

from userkind.cli.inputs import Inputs, folder_option, input_options


@click.command("label")
@input_options
@folder_option
@click.option(
    "--audit",
    "size",
    type=click.IntRange(1),
    required=True,
    metavar="N",
    help="Draw N accounts at random, as a sheet for `report --audit`.",
)
@click.option(
    "--seed", type=click.IntRange(0), default=0, help="Another number draws other accounts."
)
@click.option("-o", "--output", default="audit.csv", metavar="FILE.csv", help="The sheet to write.")
def command(inputs: Inputs, folder: str | None, size: int, seed: int, output: str) -> None:
    """Draw accounts of FILE... for a person to label."""
    from userkind.campaign.audit import UNSURE
    from userkind.inference import load
    from userkind.labelling.sheet import check_new_sheet, draw_audit

    check_new_sheet(output)
    model = load(folder)
    drawn = draw_audit(inputs.read(), size, output, model, seed)
    click.echo(f"Drew {drawn:,} accounts into {output}. Answer from the top, row by row:", err=True)
    for name, target in model.targets.items():
        click.echo(f"  {name}: {', '.join([*target.answers[:-1], UNSURE])}", err=True)
