"""A recipe's extractors, with all the set-up that the folds of an evaluation can share."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from userkind import discovery
from userkind.accounts import Accounts
from userkind.assets import read_assets
from userkind.devices import resolve
from userkind.errors import UserkindError, blaming, needing
from userkind.inference.encoding import gaps_reported
from userkind.inference.feeds import input_rows
from userkind.inference.folder import Files, pack_state, unpack_state
from userkind.plugin import Array, Backbone, Context, Extractor, Head, JointHead, Sequences
from userkind.registry import Recipe, checked, configured
from userkind.training.backbones.setup import Pretrained, set_up
from userkind.training.examples import Examples
from userkind.training.journal import Journal
from userkind.training.lesson import Lesson


def extractors_of(recipe: Recipe, device: str = "cpu") -> dict[str, Extractor]:
    """The recipe's extractors and rules, not yet fitted."""
    instances = {**recipe.extractors, **recipe.rules}
    classes = {name: discovery.extractor(instance.use) for name, instance in instances.items()}
    wanted = {name for cls in classes.values() for name in cls.assets}
    unread = {name for cls in classes.values() for name in cls.training_assets}
    assets = read_assets(recipe.assets, wanted, unread)
    context = Context(recipe.training.seed, assets, resolve(device), recipe.assets, _read_edges)
    return {n: configured(cls, n, instances[n].options, context) for n, cls in classes.items()}


def _read_edges(path: Path) -> list[tuple[str, str]]:
    from userkind.readers.edges import read_edges

    return read_edges(path)


def head_of(recipe: Recipe) -> Head:
    cls = discovery.head(recipe.head.use)
    options = checked(cls.Options, recipe.head.options, f"the head {cls.name}")
    return cls(options, Context(seed=recipe.training.seed))


def needs_of(recipes: Iterable[Recipe], device: str) -> tuple[set[str], int]:
    """The fields that these recipes read, and how many posts. Checks their options, too."""
    fields, max_posts = set[str](), 1
    for recipe in recipes:
        joint = isinstance(head_of(recipe), JointHead)
        for name, extractor in extractors_of(recipe, device).items():
            if isinstance(extractor.output, Sequences) and not joint:
                raise UserkindError(f"The extractor {name} needs a joint head. Set head=neural.")
            fields |= {*extractor.fields, *(extractor.Corpus or extractor.Input).model_fields}
            max_posts = max(max_posts, extractor.max_posts)
    return fields, max_posts


@dataclass(frozen=True)
class Kit:
    """Extractors that have seen no label. `pretrained` has the backbones that have any input."""

    extractors: dict[str, Extractor]
    pretrained: dict[str, Pretrained]
    device: str
    journal: Journal

    @classmethod
    def of(cls, recipe: Recipe, examples: Examples, device: str, journal: Journal) -> Kit:
        extractors, pretrained = extractors_of(recipe, device), {}
        exports: dict[str, bytes] = {}
        for name, extractor in extractors.items():
            if isinstance(extractor, Backbone):
                purpose = f"extractor {extractor.name}"
                with needing("neural", f"The {purpose}"), blaming(purpose), gaps_reported():
                    if ready := set_up(extractor, examples.accounts, exports):
                        pretrained[name] = ready
            elif extractor.fit_on == "corpus":
                _fit(name, extractor, examples.corpus, journal)
        return cls(extractors, pretrained, device, journal)

    def fields(self, recipe: Recipe) -> set[str]:
        """Those that this recipe's head learns from."""
        return {field for name in recipe.extractors for field in self.extractors[name].fields}

    def fitted(self, recipe: Recipe, training: Accounts) -> dict[str, Extractor]:
        """Copies of those that this recipe names, which have learned from these accounts."""
        copies = {
            name: copy.copy(self.extractors[name]) for name in (*recipe.extractors, *recipe.rules)
        }
        for name, extractor in copies.items():
            if extractor.fit_on == "training" and not isinstance(extractor, Backbone):
                _fit(name, extractor, training)
        return {
            n: e for n, e in copies.items() if n in self.pretrained or not isinstance(e, Backbone)
        }

    def tune(self, extractors: dict[str, Extractor], lesson: Lesson) -> dict[str, Array]:
        """Fine-tune the backbones that ask for it, and give each one's held-out scores."""
        scores = {}
        for name, extractor in extractors.items():
            if isinstance(extractor, Backbone) and extractor.options.epochs:
                from userkind.training.backbones.tuning import tune

                with blaming(f"extractor {extractor.name}"):
                    scores[name] = tune(extractor, self.pretrained[name], lesson)
        return scores


def _fit(
    name: str, extractor: Extractor, accounts: Accounts, journal: Journal | None = None
) -> None:
    if type(extractor).fit is Extractor.fit:
        return
    rows = input_rows(extractor, accounts, extractor.Corpus)[1]

    def fitted() -> Files:
        with blaming(f"extractor {extractor.name}"):
            return pack_state(name, extractor.fit(rows))

    # Saved and loaded, so that training sees the state just as prediction will.
    files = journal.state(name, extractor, rows, fitted) if journal else fitted()
    extractor.state = unpack_state(name, files)
