"""`report`: a campaign's figures, each worked out when it is first asked for."""

from __future__ import annotations

import json
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from userkind.campaign import prose, provenance
from userkind.campaign.audit import read_audit
from userkind.campaign.groups import groups_of
from userkind.campaign.hashtags import leading_hashtags
from userkind.campaign.leaders import top_ten
from userkind.campaign.naming import confirmed
from userkind.campaign.population import Population
from userkind.campaign.roster import Typing
from userkind.campaign.shares import Figures, counted_shares, estimated_shares, totals_of
from userkind.campaign.terminal import as_text
from userkind.campaign.ties import Ties, interactions, ties_of
from userkind.campaign.timeline import timeline
from userkind.errors import UserkindError, listing
from userkind.files import PathLike, check_output, written_whole
from userkind.inference import Model, load
from userkind.inference.output import write
from userkind.readers import Archive, Dataset
from userkind.readers.campaign_file import Campaign
from userkind.readers.scanning import scanned
from userkind.readers.summary import log

if TYPE_CHECKING:
    from userkind.campaign.network import Network

SUFFIXES = (".html", ".json", ".csv", ".gexf")
SECTIONS = (
    *("totals", "targets", "findings", "estimates", "top_ten", "groups", "timeline", "hashtags"),
    *("interactions", "network", "unsupported", "outside", "language", "fields", "narrowing"),
    *("model", "files", "methods"),
)


def report(
    data: Any,
    model: Model | PathLike | None = None,
    coarse: bool = False,
    min_confidence: float = 0.0,
    *,
    campaign: Campaign | PathLike | None = None,
    audit: Any = None,
    by: str | None = None,
    name_individuals: bool = False,
) -> Report:
    """Predict the type of each account in what `read` or `scan` takes or gave, and count by type.

    A `campaign` file is for `read`. `audit` is a table of answers for a random sample of the
    accounts. `by` is a column, or "file", whose groups are compared. Only sure organizations are
    named, unless `name_individuals`.
    """
    typing = Typing(model if isinstance(model, Model) else load(model), coarse, min_confidence)
    with scanned(data, campaign=campaign) as archive:
        warn_of_other_targets(archive.campaign, typing.model)
        return Report(archive, typing, audit, by, name_individuals)


def warn_of_other_targets(campaign: Campaign | None, model: Model) -> None:
    if campaign and campaign.targets and campaign.targets.keys().isdisjoint(model.targets):
        log.warning(
            "This model tells %s. For the campaign's %s, `train` one and give it as --model.",
            *(listing(model.targets), listing(campaign.targets)),
        )


def check_format(path: PathLike) -> str:
    """The suffix of a report that can be written. Ask before doing the work."""
    if (suffix := Path(path).suffix.lower()) not in SUFFIXES:
        raise UserkindError(
            f"Cannot write a report in {path}. End the name in {listing(SUFFIXES)}."
        )
    return suffix


class Report:
    """The figures of a campaign. `print` it for tables, `save` it, or take `to_dict()`.

    Each of the `SECTIONS` is an attribute. A count is None where the input does not tell it, and so
    is a section, with the reason in `unsupported`.
    """

    def __init__(
        self,
        given: Dataset | Archive,
        typing: Typing,
        audit: Any,
        by: str | None,
        name_individuals: bool,
    ) -> None:
        data = Archive.of(given)
        self._data, self._typing, self._files = data, typing, list(data.files)
        self.name_individuals = name_individuals
        self._population = population = Population(data, typing, by is not None)
        self._roster, self._sums = population.roster, provenance.sums_of(population)
        if audit is not None:
            # The campaign may have a class that is too rare for the model to have learnt.
            described = data.campaign.targets if data.campaign else {}
            classes = {
                name: [*target.answers[:-1], *described.get(name, ())]
                for name, target in typing.model.targets.items()
            }
            answers, summary = read_audit(audit, population.identities(), classes)
            self._roster = population.roster = self._roster.with_columns(answers)
            self._files.append(summary)
        self.totals = totals_of(self._roster)
        self.targets = counted_shares(self._roster, typing)
        self.estimates = estimated_shares(self._roster, typing)
        self.groups: Figures | None = (
            None if by is None else {"by": by, "groups": self._compared(population, by)}
        )
        self.outside = provenance.outside(self._sums)
        self.language = provenance.language(self._sums, typing.model.language)
        self.fields = provenance.field_coverage(data, typing.model)
        self.narrowing = provenance.narrowing_of(data)
        self.skipped = sum(file.skipped for file in data.files)
        self.model_name, self.unmeasured = typing.model.name, typing.model.manifest.unmeasured
        self.title = (data.campaign and data.campaign.name) or Path(data.files[0].path).name
        if data.is_on_disk:  # its parts may be gone by the time that these are asked for
            _ = self.roster, self.timeline, self._ties

    def _compared(self, population: Population, by: str) -> Figures:
        return {
            name: {
                "totals": totals_of(own),
                "targets": counted_shares(own, self._typing),
                "estimates": estimated_shares(own, self._typing),
            }
            for name, own in groups_of(population, by, self.name_individuals)
        }

    @cached_property
    def roster(self) -> pl.DataFrame:
        """A row for each account, with the `name` by which it may be shown."""
        names = self._population.names(self.name_individuals)
        if not self.name_individuals:
            names = confirmed(names, self._roster, self._typing)
        return self._roster.with_columns(name=names)

    @cached_property
    def _ties(self) -> Ties:
        return ties_of(self._population)

    @cached_property
    def graph(self) -> Network:
        from userkind.campaign.network import Network

        return Network(self._ties, self.roster, self.targets)

    @cached_property
    def _hashtags(self) -> Figures:
        return leading_hashtags(self._population)

    @cached_property
    def unsupported(self) -> dict[str, str]:
        """Why each section that is None is so."""
        if not self._sums["done"]:
            sections = ("top_ten", "timeline", "hashtags", "interactions", "network")
            return dict.fromkeys(sections, "The input lists accounts, and no posts.")
        reasons = {}
        if not self._sums["dated"]:
            reasons["timeline"] = "The posts have no dates."
        if doubt := next(filter(None, (file.doubtful_date for file in self._data.files)), None):
            reasons["timeline"] = (
                f'Dates such as "{doubt}" may have their day or their month first.'
            )
        if not any(tags for types in self._hashtags.values() for tags in types.values()):
            reasons["hashtags"] = "No two accounts of one type use the same hashtag."
        if self._ties.edges.is_empty():
            nobody = "No post mentions, replies to or reposts another account."
            reasons |= {"interactions": nobody, "network": nobody}
        return reasons

    @cached_property
    def top_ten(self) -> Figures | None:
        return None if "top_ten" in self.unsupported else top_ten(self.roster, self.targets)

    @cached_property
    def timeline(self) -> Figures | None:
        if "timeline" in self.unsupported:
            return None
        return timeline(self._population)

    @property
    def hashtags(self) -> Figures | None:
        return None if "hashtags" in self.unsupported else self._hashtags

    @cached_property
    def interactions(self) -> Figures | None:
        if "interactions" in self.unsupported:
            return None
        return interactions(self._ties, self._roster, self._typing)

    @cached_property
    def network(self) -> Figures | None:
        return None if "network" in self.unsupported else self.graph.figures()

    @cached_property
    def model(self) -> Figures:
        return provenance.about_model(self._typing)

    @cached_property
    def files(self) -> list[Figures]:
        return list(map(provenance.about_file, self._files))

    @property
    def findings(self) -> list[str]:
        return list(prose.findings(self))

    @property
    def methods(self) -> str:
        return " ".join(prose.methods(self))

    def to_dict(self) -> Figures:
        return {name: getattr(self, name) for name in SECTIONS}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2)

    def to_html(self, refresh: int | None = None) -> str:
        """One page that needs no other file. An open browser reloads it every `refresh` seconds."""
        from userkind.campaign.page import as_html

        return as_html(self, refresh)

    def save(self, path: PathLike) -> None:
        """Write the page, the figures or the graph, as the suffix of `path` says."""
        suffix = check_format(path)
        check_output(path, [file.path for file in self._files])
        if suffix == ".csv":
            from userkind.campaign.flat import as_frame

            return write(as_frame(self), path)
        with written_whole(path) as draft, draft.open("wb") as file:
            if suffix == ".gexf":
                self.graph.write_gexf(file, self.name_individuals)
            else:
                file.write(f"{self.to_html() if suffix == '.html' else self.to_json()}\n".encode())
        if suffix == ".gexf" and not self.network:
            log.warning("The graph in %s is empty. %s", path, self.unsupported["network"])
        return None

    def __str__(self) -> str:
        return as_text(self)
