"""A campaign file: which posts belong to a campaign, and the classes to sort its accounts into."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Annotated, Any
from unicodedata import normalize

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from userkind.errors import UserkindError, listing
from userkind.fields import BOOKKEEPING, NO_VALUE, UNSURE, field_name, plain
from userkind.files import PathLike
from userkind.plugin import Settings
from userkind.registry import checked, read_toml

MAX_CLASSES, MAX_KEYWORDS, MAX_KEYWORD_LENGTH = 30, 1000, 100


def _listed(given: Any) -> Any:
    return given.split(",") if isinstance(given, str) else given


def _tidied(words: list[str]) -> list[str]:
    if long := [word for word in words if len(word) > MAX_KEYWORD_LENGTH]:
        raise ValueError(f'"{long[0][:30]}..." is over {MAX_KEYWORD_LENGTH} characters')
    # A Mac may save an accent as a character of its own, which no post would match.
    spelt = (" ".join(normalize("NFC", word).lower().split()).strip("#＃") for word in words)
    return list(dict.fromkeys(filter(None, spelt)))


def _with_letters(keywords: list[str]) -> list[str]:
    if wrong := [word for word in keywords if "*" in word[:-1] or word == "*"]:
        raise ValueError(f'"{wrong[0]}" has a * that does not end a word')
    return keywords


Words = Annotated[
    list[str], BeforeValidator(_listed), AfterValidator(_tidied), Field(max_length=MAX_KEYWORDS)
]
Keywords = Annotated[Words, AfterValidator(_with_letters)]


class Description(Settings):
    """One class. The default model's score for `organization` may speak for it, and it may be the
    class of those for whom nothing speaks: `otherwise`.
    """

    sentence: str = ""
    keywords: Keywords = Field(default_factory=list)
    organization: bool = False
    otherwise: bool = False


Classes = Annotated[dict[str, Description], Field(min_length=2, max_length=MAX_CLASSES)]


class Campaign(Settings):
    name: str = ""
    hashtags: Words = Field(default_factory=list)
    keywords: Keywords = Field(default_factory=list)
    targets: dict[str, Classes] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _has_usable_names(self) -> Campaign:
        for target, classes in self.targets.items():
            if field_name(target) or plain(target) in (*BOOKKEEPING, ""):
                raise ValueError(f'a target cannot be called "{target}"')
            keys = [" ".join(name.casefold().split()) for name in classes]
            if taken := {*keys} & (NO_VALUE - {"none"} | {"unknown", UNSURE}):
                raise ValueError(f'in {target}, "{min(taken)}" would mean no label')
            if len({*keys}) < len(keys):
                raise ValueError(f"in {target}, two classes differ only in case or spacing")
        if odd := [tag for tag in self.hashtags if "," in tag]:
            raise ValueError(f'"{odd[0]}" is several hashtags; give each its own quotes')
        if odd := [tag for tag in self.hashtags if re.search(r"[\s*]", tag)]:
            raise ValueError(f'"{odd[0]}" is no hashtag; it belongs among the keywords')
        return self

    def chosen(self, names: list[str] | tuple[str, ...] = ()) -> dict[str, dict[str, Description]]:
        """The targets of these names, or else all."""
        known = {plain(name): name for name in self.targets}
        if not known or any(plain(name) not in known for name in names):
            raise UserkindError(
                f"The campaign has no target {listing(names) if names else 'yet'}. "
                f"Its targets are: {listing(self.targets)}."
            )
        return {known[key]: self.targets[known[key]] for key in map(plain, names or known)}


def campaign_of(source: Campaign | PathLike) -> Campaign:
    if isinstance(source, Campaign):
        return source
    if not Path(source).is_file():
        raise UserkindError(f"There is no campaign file {source}. `userkind init` writes one.")
    return checked(Campaign, read_toml(Path(source)), str(source))
