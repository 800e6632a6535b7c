"""`init`: a campaign file to edit."""

from pathlib import Path
from typing import Any

import tomlkit

from userkind import discovery, registry
from userkind.errors import UserkindError, listing
from userkind.files import PathLike, written_whole

_GUIDE = """\
# A userkind campaign. Give it to train, label, report or watch as --campaign FILE.
#
# hashtags, keywords    Only posts with any of these count. Leave both empty to count every post.
# [targets.T.CLASS]     One class of the question T. Each of these is optional:
#   sentence            What such an account would say, in English
#   keywords            Words or phrases that mark it, in any case. A * stands for any ending.
#   organization = true Organizations tend to be of this class
#   otherwise = true    This is the class of accounts that nothing marks

"""
_CLASS = {"sentence": "", "keywords": []}
_BLANK = {"name": "", "hashtags": [], "keywords": []}


def init(template: str | None, path: PathLike) -> None:
    """Write a new campaign file, from a template or blank."""
    if Path(path).exists():
        raise UserkindError(f"{path} exists. Choose another name.")
    offered = {offer.name: offer.cls.toml for offer in discovery.catalogue().of_kind("template")}
    texts = offered | {name: _as_text(body) for name, body in registry.templates().items()}
    blank = _as_text(_BLANK | {"targets": {"role": {"first": _CLASS, "second": _CLASS}}})
    text = blank if template is None else texts.get(template) or texts.get(template.lower())
    if text is None:
        raise UserkindError(f'There is no template "{template}". There are: {listing(texts)}.')
    with written_whole(path) as draft:
        draft.write_text(text, "utf-8")


def _as_text(campaign: dict[str, Any]) -> str:
    return _GUIDE + tomlkit.dumps(campaign)
