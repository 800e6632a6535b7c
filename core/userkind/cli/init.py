"""`userkind init`."""

import click


@click.command("init")
@click.argument("template", required=False)
@click.option(
    "-o", "--output", default="campaign.toml", metavar="FILE.toml", help="The file to write."
)
def command(template: str | None, output: str) -> None:
    """Write a campaign file to edit: blank, or from a TEMPLATE such as veganism, keto or yoga."""
    from userkind.labelling.templates import init

    init(template, output)
    click.echo(
        f"Wrote {output}. Edit it, then: userkind train FILE --campaign {output} -o MODEL", err=True
    )
