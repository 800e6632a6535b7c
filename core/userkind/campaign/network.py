"""The ties as a graph: who is central in it, its core, and the file for Gephi."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import IO

import networkx as nx
import numpy as np
import polars as pl

from userkind.campaign.centrality import betweenness, pagerank
from userkind.campaign.leaders import leaders
from userkind.campaign.roster import MEASURES, type_of
from userkind.campaign.shares import Figures
from userkind.campaign.ties import KINDS, OUTSIDE, Ties

TOP = 25
_BETWEENNESS_STEPS = 8_000_000  # nodes and edges to visit, which take about a second
_FEWEST_SOURCES = 20
_NOT_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"


class Network:
    """An edge runs from an account to each one that it addresses, however often it does so."""

    def __init__(self, ties: Ties, roster: pl.DataFrame, targets: Iterable[str]) -> None:
        self._outsiders, self._roster, self._targets = ties.outsiders, roster, list(targets)
        self._edges = ties.edges.select(
            "source", "target", pl.sum_horizontal(KINDS).alias("weight"), *KINDS
        )
        self._inner = self._edges[:, :3].filter(pl.col("target") < len(roster))

    @cached_property
    def _centrality(self) -> tuple[dict[str, np.ndarray], int | None]:
        """Each node's scores, and from how many accounts paths were followed, if not from all."""
        size = len(self._roster) + len(self._outsiders)
        ends = self._edges["source"].to_numpy(), self._edges["target"].to_numpy()
        # No path leads through an outsider, or starts at an account that addresses nobody.
        nodes, inner = np.unique(self._inner[:, :2].to_numpy().T, return_inverse=True)
        sources = self._inner["source"].unique().sort()
        affordable = max(_BETWEENNESS_STEPS // (len(nodes) + len(self._inner) + 1), _FEWEST_SOURCES)
        sample = sources.sample(min(affordable, len(sources)), seed=0).to_numpy()
        paths = np.zeros(size)
        if (pairs := (len(nodes) - 1) * (len(nodes) - 2)) and len(nodes):
            starts, (tails, heads) = nodes.searchsorted(sample), inner.reshape(2, -1)
            paths[nodes] = betweenness(tails, heads, len(nodes), starts)
            paths *= len(sources) / len(sample) / pairs
        scores = {
            "in_degree": np.bincount(ends[1], minlength=size),
            "pagerank": pagerank(*ends, size),
            "betweenness": paths,
        }
        return scores, len(sample) if len(sample) < len(sources) else None

    def figures(self) -> Figures:
        """A ranking is of the campaign's accounts. Its `outsiders` score above the last."""
        scores, sampled = self._centrality
        size, top = len(self._roster), {}
        for measure, values in scores.items():
            # PageRank gives a little even to those whom nobody addresses.
            own = pl.Series((values * (scores["in_degree"] > 0))[:size])
            ranking = leaders(self._roster, own, TOP, self._targets)
            top[measure] = ranking | {
                "outsiders": int((values[size:].round(8) > ranking["least"]).sum())
            }
        return {
            "nodes": int(np.count_nonzero(scores["pagerank"])),
            "outsiders": len(self._outsiders),
            "edges": len(self._edges),
            "betweenness_sources": sampled,
            "top": top,
        }

    def core(self, size: int, edges: int) -> nx.Graph[int]:
        """The best-connected accounts that hang together, with their strongest ties, undirected."""
        ends = pl.concat([self._inner["source"], self._inner["target"]]).alias("node")
        degrees = ends.value_counts().sort("count", "node", descending=[True, False])
        pool = degrees["node"].head(size * 10).implode()
        among = self._inner.filter(pl.col("source").is_in(pool), pl.col("target").is_in(pool))
        graph: nx.Graph[int] = nx.Graph()
        graph.add_weighted_edges_from(among.sort("weight", maintain_order=True)[:, :3].iter_rows())
        for _ in range(2):
            joined = max(nx.connected_components(graph), key=len, default=set[int]())
            graph = graph.subgraph([n for n in degrees["node"] if n in joined][:size]).copy()
        strongest = sorted(graph.edges(data=True), key=lambda edge: -edge[2]["weight"])
        core = nx.maximum_spanning_tree(graph)
        core.add_edges_from(strongest[:edges])
        nx.set_node_attributes(
            core, {n: int(self._centrality[0]["in_degree"][n]) for n in core}, "in_degree"
        )
        return core

    def write_gexf(self, file: IO[bytes], name_outsiders: bool) -> None:
        """Nodes are numbered by rank, so that their order does not lead back to the input's."""
        outsiders = self._outsiders.to_frame("name").with_columns(
            pl.when(name_outsiders).then("name"),
            **{type_of(target): pl.lit(OUTSIDE) for target in self._targets},
        )
        shown = ["name", *map(type_of, self._targets)]
        # An exact count of posts or likes would single an account out.
        counts = (pl.when(pl.col("name").is_not_null()).then(name) for name in MEASURES[1:])
        nodes = pl.concat([self._roster.select(*shown, *counts), outsiders], how="diagonal")
        nodes = nodes.with_columns(pl.col(pl.String).str.replace_all(_NOT_XML, ""))
        scores = self._centrality[0]
        ranks = scores["pagerank"]
        ranked = sorted(np.flatnonzero(ranks).tolist(), key=lambda n: (-ranks[n], hash((n, 0))))
        numbers = {node: number for number, node in enumerate(ranked, 1)}
        graph: nx.DiGraph[int] = nx.DiGraph()
        for node, row in zip(ranked, nodes[ranked].iter_rows(named=True), strict=True):
            label = row.pop("name") or f"account {numbers[node]}"
            told = {k.removesuffix(":type"): v for k, v in row.items() if v is not None}
            central = {k: float(values[node]) for k, values in scores.items()}
            graph.add_nodes_from([(numbers[node], told | central | {"label": label})])
        numbered = self._edges.with_columns(pl.col("source", "target").replace_strict(numbers))
        rows = numbered.sort("source", "target").iter_rows(named=True)
        graph.add_edges_from((row.pop("source"), row.pop("target"), row) for row in rows)
        nx.write_gexf(graph, file)
