"""registry.toml: the known plugins and the recipes, and users' recipe files of the same form."""

from __future__ import annotations

import copy
import re
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from userkind.assets import read_at_most
from userkind.errors import UserkindError, blaming, listing
from userkind.files import PathLike, encoding_of, shipped
from userkind.plugin import Context, Extractor, Settings

MAX_TOML_BYTES, MAX_DEPTH = 1 << 20, 32
# Looked for first, since tomllib's time and memory grow with the square of a dotted key's length.
_DEEP_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{MAX_DEPTH}}}"""
)
_SECTIONS = ("extractors", "rules", "parents", "heads", "modalities", "baselines")
SettingsT = TypeVar("SettingsT", bound=BaseModel)


class Instance(BaseModel):
    """A plugin by name. Every other key is one of its options."""

    model_config = ConfigDict(extra="allow", frozen=True, defer_build=True)

    use: str

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class Verdict(Settings):
    """What a rule concludes when a column is set, and its `odds` over the classes `against`."""

    answer: str
    odds: float = Field(default=1, gt=0)


class Rule(Instance):
    """An extractor whose columns overrule the head among the children of one parent."""

    answers: dict[str, Verdict]
    against: list[str] = Field(default_factory=list)


class Training(Settings):
    seed: int = Field(default=0, ge=0, lt=2**31)
    sparse_c: float = Field(default=2.5, gt=0)
    inner_folds: int = Field(default=5, ge=2, le=20)
    thinned_copies: int = Field(default=2, ge=0, le=20)
    fusion: Literal["stacked", "plain"] = "stacked"


class Baseline(Settings):
    """Something to compare with: a `model` that ships with userkind, or an extractor to `use`.

    `answers` gives the labels that each of its answers, or columns, may stand for. Or it is an
    extractor to `train` alone under a logistic head, on the `device` named or on any.
    """

    model: str | None = None
    use: str | None = None
    answers: dict[str, list[str]] = Field(default_factory=dict)
    train: Instance | None = None
    device: Literal["cpu", "cuda"] | None = None
    note: str = ""

    @model_validator(mode="after")
    def _has_one_source(self) -> Baseline:
        if [self.model, self.use, self.train].count(None) != 2:
            raise ValueError("give one of model, use and train")
        if bool(self.answers) == bool(self.train):
            raise ValueError("answers go with model or use")
        return self


class Recipe(Settings):
    """Named extractors, a head, and how to train them."""

    name: str
    description: str = ""
    extractors: dict[str, Instance] = Field(min_length=1)
    rules: dict[str, Rule] = Field(default_factory=dict)
    head: Instance = Field(default_factory=lambda: Instance(use="logistic"))
    parents: dict[str, list[str]] = Field(default_factory=dict)
    # For an ablation, and no part of a model.
    heads: dict[str, dict[str, Any]] = Field(default_factory=dict, exclude=True)
    modalities: dict[str, list[str]] = Field(default_factory=dict, exclude=True)
    baselines: dict[str, Baseline] = Field(default_factory=dict, exclude=True)
    # Paths are the user's own business, and stay out of a saved model.
    assets: dict[str, Path] = Field(default_factory=dict, exclude=True)
    training: Training = Field(default_factory=Training)

    def with_head(self, head: Instance) -> Recipe:
        """The same recipe with this head, whose options default to those in `heads`."""
        whole = Instance.model_validate({**self.heads.get(head.use, {}), **head.model_dump()})
        return self.model_copy(update={"head": whole})


@cache
def _registry() -> dict[str, Any]:
    return tomllib.loads(shipped("registry.toml").read_text("utf-8"))


def provider(plugin: str) -> str | None:
    """The extra that a known plugin needs for training."""
    extra: str | None = _registry()["plugins"].get(plugin, {}).get("extra")
    return extra


def likeness_extractor() -> Instance:
    """The one whose word vectors tell how like a class's sentence an account is."""
    return Instance(use=_registry()["likeness"])


def campaign_recipe() -> str:
    """The default where there is a campaign file."""
    return str(_registry()["campaign_recipe"])


def templates() -> dict[str, dict[str, Any]]:
    """The built-in campaign files."""
    return dict(_registry()["templates"])


def known_weights(repository: str) -> dict[str, str]:
    """The `sha256` and `licence` of a model on huggingface.co, if it is listed."""
    listed = {name.lower(): entry for name, entry in _registry()["weights"].items()}
    return dict(listed.get(repository.lower(), {}))


def load_recipe(
    source: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    assets: Mapping[str, PathLike] | None = None,
) -> Recipe:
    """A recipe by name or from a file, with `settings` such as {"head.use": "svm"} applied."""
    name, body = _find(str(source or _registry()["default_recipe"]))
    for key, value in {**(settings or {}), "assets": dict(assets or {})}.items():
        for part in reversed(key.split(".")):
            value = {part: value}
        body = _changed(body, value)
    listed = body.get("extractors", {})  # with those that are left out
    for section in _SECTIONS:
        if isinstance(body.get(section), dict):
            plugins = section in ("extractors", "rules")
            body[section] = {
                key: {"use": key, **item} if plugins and isinstance(item, dict) else item
                for key, item in body[section].items()
                if item is not False
            }
    recipe = checked(Recipe, {"name": name, **body}, f"recipe {name}")
    grouped = (extractor for group in recipe.modalities.values() for extractor in group)
    if strays := [extractor for extractor in grouped if extractor not in listed]:
        raise UserkindError(f"In recipe {name}, a modality has {strays[0]}, which is no extractor.")
    return recipe.with_head(recipe.head)


def configured(
    cls: type[Extractor], instance: str, options: Mapping[str, Any], context: Context
) -> Extractor:
    """An extractor with its options checked, and with only the assets that it declares."""
    assets = {name: content for name, content in context.assets.items() if name in cls.assets}
    paths = {name: path for name, path in context.paths.items() if name in cls.training_assets}
    with blaming(f"extractor {cls.name}"):
        chosen = checked(cls.Options, options, f"the extractor {instance}")
        return cls(chosen, replace(context, assets=assets, paths=paths))


def checked(model: type[SettingsT], values: Mapping[str, Any], what: str) -> SettingsT:
    """Validate settings, and say in a line what is wrong with them."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = [
            f"{'.'.join(map(str, e['loc']))}: {e['msg'].removeprefix('Value error, ')}".lstrip(": ")
            for e in error.errors()
        ]
        raise UserkindError(
            f"In {what}, {'; '.join(problems)}. Its settings are: {listing(model.model_fields)}."
        ) from None


def _find(source: str) -> tuple[str, dict[str, Any]]:
    if source in _registry()["recipes"] or not Path(source).is_file():
        return source, _built_in(source)
    found = read_toml(Path(source)).get("recipes")
    bodies = list(found.items()) if isinstance(found, dict) else []
    if len(bodies) != 1 or not isinstance(bodies[0][1], dict):
        raise UserkindError(f"{source} must hold exactly one [recipes.NAME] table.")
    return bodies[0][0], _extended(bodies[0][1])


def _built_in(name: str) -> dict[str, Any]:
    recipes = _registry()["recipes"]
    if name not in recipes:
        raise UserkindError(
            f'"{name}" is neither a recipe nor a file. The recipes are: {listing(recipes)}.'
        )
    return _extended(copy.deepcopy(recipes[name]))


def _extended(body: dict[str, Any]) -> dict[str, Any]:
    if "extends" not in body:
        return _changed({}, body)
    name = str(body.pop("extends"))
    base = copy.deepcopy(_registry()["bases"].get(name))
    return _changed(_extended(base) if base else _built_in(name), body)


def _changed(body: dict[str, Any], change: dict[str, Any]) -> dict[str, Any]:
    for section in _SECTIONS:
        items, present = change.get(section), body.get(section)
        present = present if isinstance(present, dict) else {}
        for name, item in items.items() if isinstance(items, dict) else ():
            if item is False and name not in present:
                raise UserkindError(
                    f'There is no "{name}" to leave out. The {section} are: {listing(present)}.'
                )
    return dict(_merge(body, _with_head_table(change)))


def _with_head_table(body: dict[str, Any]) -> dict[str, Any]:
    return {**body, "head": {"use": body["head"]}} if isinstance(body.get("head"), str) else body


def _merge(base: Any, change: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(change, dict)):
        return change
    if "use" in base and change.get("use", base["use"]) != base["use"]:
        return change  # another plugin has other options
    return {**base, **{key: _merge(base.get(key), value) for key, value in change.items()}}


def read_toml(path: Path) -> dict[str, Any]:
    if not (content := read_at_most(path, MAX_TOML_BYTES, "a campaign or recipe file")):
        raise UserkindError(f"{path} is empty.")
    too_deep = UserkindError(f"{path} has tables or lists nested more than {MAX_DEPTH} deep.")
    try:
        text = content.decode(encoding_of(content) or "utf-8")
        found = None if _DEEP_KEY.search(text) else tomllib.loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise UserkindError(
            f"{path} is not valid TOML: {error}. Save it as plain text, with ordinary spaces, "
            "straight quotes around words, a point in decimals, and / in paths."
        ) from None
    if found is None or _is_deeper(found, MAX_DEPTH):
        raise too_deep
    return found


def _is_deeper(value: Any, depth: int) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return depth < 0 or any(_is_deeper(item, depth - 1) for item in inner)
