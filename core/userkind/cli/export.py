"""`userkind export`."""

from pathlib import Path

import click

from userkind.cli.inputs import asset_option
from userkind.errors import UserkindError


@click.command("export")
@click.argument("folder", required=False, metavar="[DIR]")
@asset_option
@click.option("-o", "--output", required=True, metavar="FILE.onnx", help="The file to write.")
def command(folder: str | None, assets: dict[str, str], output: str) -> None:
    """Write the model in DIR, or the default one, as one ONNX file."""
    from userkind.exporting import export
    from userkind.inference import load

    if Path(output).suffix.lower() != ".onnx":
        raise UserkindError(f"{output} is to be an ONNX file. End its name in .onnx.")
    supplied = export(load(folder, assets, "cpu"), output)["supplied"]
    needs = "Its caller must also supply these tensors:" if supplied else "It is portable."
    click.echo(f"Wrote {output}. {needs}", err=True)
    for name, tensor in supplied.items():
        shape = ", ".join(map(str, tensor["shape"]))
        source = f"the extractor {tensor['extractor']} of {tensor['package']}"
        click.echo(f"  {name}  {tensor['type']} [{shape}], from {source}", err=True)
