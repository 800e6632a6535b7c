"""`plugins new`: a plugin's package, ready to install."""

import re
from importlib.resources import files
from pathlib import Path
from string import Template

from userkind import discovery
from userkind.errors import UserkindError
from userkind.files import written_whole
from userkind.plugin.hooks import CONTRACT

_PLACES = {
    "pyproject": "pyproject.toml",
    "readme": "README.md",
    "module": "userkind_$module/__init__.py",
    "tests": "tests/test_$module.py",
    "recipe": "recipe.toml",
}


def new_plugin(name: str) -> Path:
    """Write the folder userkind-NAME in the current one."""
    if not re.fullmatch(r"[a-z][a-z0-9]*(?:[-_][a-z0-9]+)*", name) or len(name) > 40:
        raise UserkindError(
            f'"{name}" will not do. A name has up to 40 lower-case letters, digits, - and _, '
            "and starts with a letter, as in posting_rhythm."
        )
    module, offers = name.replace("-", "_"), discovery.catalogue().offers.values()
    for offer in offers:
        if offer.name == name or offer.cls.__module__.partition(".")[0] == f"userkind_{module}":
            raise UserkindError(f"The name {name} is taken by {offer.package}. Choose another.")
    if (folder := Path(f"userkind-{name}")).exists():
        raise UserkindError(f"{folder} is there already. Move it, or choose another name.")
    title = module.title().replace("_", "")
    values = {"name": name, "module": module, "Class": f"{title}Extractor", "contract": CONTRACT}
    with written_whole(folder) as draft:
        for source, place in _PLACES.items():
            text = files(__name__).joinpath(f"template/{source}.txt").read_text("utf-8")
            (file := draft / Template(place).substitute(values)).parent.mkdir(exist_ok=True)
            file.write_text(Template(text).substitute(values), "utf-8")
    return folder
