"""`userkind label`."""

from __future__ import annotations

import getpass
from pathlib import Path

import click

from userkind.cli.inputs import Inputs, folder_option, input_options, show
from userkind.errors import UserkindError, needing
from userkind.fields import UNSURE
from userkind.files import check_output

_CONFLICTS = 1000


@click.command("label")
@input_options
@click.option(
    "--target", multiple=True, metavar="NAME", help="Ask only this of the campaign's targets."
)
@click.option(
    "-o", "--output", metavar="FILE.csv", help="The answers: answers.csv by default, or audit.csv."
)
@click.option("--labeller", metavar="NAME", help="Who answers. By default, your login name.")
@click.option(
    "--random",
    "share",
    type=click.FloatRange(0, 1),
    default=0.2,
    metavar="0..1",
    help="The share of the questions that are random. 0.2 by default.",
)
@click.option("--port", type=click.IntRange(0, 65535), default=8765, help="0 takes any free one.")
@click.option(
    "--sheet", metavar="FILE", help="No page: take this sheet's answers, and write the next."
)
@click.option("--size", type=click.IntRange(1), default=50, help="A sheet's rows. 50 by default.")
@click.option(
    "--status", is_flag=True, help="Only print the counts, accuracy, agreement and conflicts."
)
@click.option(
    "--audit", type=click.IntRange(1), metavar="N", help="Only draw N random accounts, as a sheet."
)
@folder_option
@click.option(
    "--seed", type=click.IntRange(0), default=0, help="Another number draws other accounts."
)
def command(
    inputs: Inputs,
    target: tuple[str, ...],
    output: str | None,
    labeller: str | None,
    share: float,
    port: int,
    sheet: str | None,
    size: int,
    status: bool,
    audit: int | None,
    folder: str | None,
    seed: int,
) -> None:
    """Label the accounts in FILE... with a --campaign's classes, on a local page or in a sheet."""
    if [bool(sheet), status, bool(audit)].count(True) > 1:
        raise click.UsageError("Give one of --sheet, --status and --audit.")
    if audit and target:
        raise click.UsageError("--audit asks for every target. Leave out --target.")
    if folder and not audit:
        raise click.UsageError(
            "--model goes with --audit. Otherwise the --campaign has the classes."
        )
    if audit:
        return _draw(inputs, audit, output or "audit.csv", folder, seed)
    if not inputs.options["campaign"]:
        raise UserkindError("Name the classes with --campaign FILE. `userkind init` writes one.")
    with needing("train", "Labelling"):
        from userkind.labelling.desk import Desk
        from userkind.labelling.page import serve
        from userkind.labelling.rounds import next_round
        from userkind.labelling.standing import standing
    from userkind.readers.campaign_file import campaign_of

    targets = campaign_of(inputs.options["campaign"]).chosen(target)
    answers = Path(output or "answers.csv")
    for path in (answers, Path(sheet or answers)):
        check_output(path, inputs.paths)
    name = (labeller or "").strip() or getpass.getuser()
    desk = Desk(inputs.read(), targets, answers, name, share, seed)
    if sheet:
        next_round(desk, Path(sheet), size)
        _list_choices(desk.classes)
    elif not status:
        ready = "Open {} to label. Each answer goes into {} at once. Stop with Ctrl-C."
        serve(desk, port, lambda address: click.echo(ready.format(address, answers), err=True))
    return show("\n".join(standing(desk, _CONFLICTS)))


def _draw(inputs: Inputs, size: int, output: str, folder: str | None, seed: int) -> None:
    from userkind.inference import load
    from userkind.labelling.sheet import audited_classes, check_new_sheet, draw_audit

    check_new_sheet(output)
    model = load(folder) if folder else None
    drawn = draw_audit(data := inputs.read(), size, output, model, seed)
    click.echo(f"Drew {drawn:,} accounts into {output}.", err=True)
    _list_choices(audited_classes(data, model))


def _list_choices(classes: dict[str, list[str]]) -> None:
    click.echo("Answer from the top, row by row:", err=True)
    for name, own in classes.items():
        click.echo(f"  {name}: {', '.join([*own, UNSURE])}", err=True)
