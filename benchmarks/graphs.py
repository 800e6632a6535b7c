"""Prints Node2Vec's time and accuracy beside its peers': python benchmarks/graphs.py DATA [PEERS]

PEERS is the Python of an environment with node2vec, pecanpy and fastnode2vec.
"""

import sys
import tempfile
from pathlib import Path
from time import perf_counter

import gensim  # noqa: F401  # imports are not timed
import numpy as np
import polars as pl
import workload
from processes import Workspace, announce
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from tables import table

from userkind.in_memory import as_accounts
from userkind.threads import cores
from userkind_node2vec import Node2Vec
from userkind_node2vec.embedding import embed
from userkind_node2vec.graph import adjacency
from userkind_node2vec.places import Member, Nodes, unit

PEERS = ("fastnode2vec", "pecanpy", "node2vec")
METHODS = {
    "userkind": {},
    'userkind, `leaves = "placed"`': {"leaves": "placed"},
    'userkind, `method = "fast"`': {"method": "fast"},
}
SPLITS = 5


def ours(edges: np.ndarray, count: int, **settings: object) -> tuple[float, np.ndarray]:
    start = perf_counter()
    options = Node2Vec.Options(threads=cores(), **settings)
    vectors = embed(adjacency(edges, count), options, seed=0)
    return perf_counter() - start, vectors


def theirs(python: str, name: str, edges: np.ndarray, space: Workspace) -> tuple[float, np.ndarray]:
    np.save(source := space.folder / "edges.npy", edges)
    script, result = Path(__file__).with_name("node2vec_peers.py"), space.folder / "result.npz"
    space.run(python, script, name, source, str(cores()), result)
    with np.load(result) as saved:
        return float(saved["seconds"]), saved["vectors"]


def congress(data: Path, python: str | None, space: Workspace) -> str:
    accounts = as_accounts(workload.congress(data), ["mentioned"])
    columns = accounts.texts("id"), accounts.texts("handle"), accounts.values("mentioned")
    members = [Member(id=i, handle=h, mentioned=m) for i, h, m in zip(*columns, strict=True)]
    nodes = Nodes(members)
    pairs = zip(nodes.of_members, members, strict=True)
    named = [(node, nodes.named(name)) for node, member in pairs for name in member.mentioned]
    edges = np.unique(np.sort([pair for pair in named if pair[0] != pair[1]]), axis=0)
    lines = []
    for name in [*METHODS, *PEERS * bool(python)]:
        announce(name)
        if name in METHODS:
            seconds, vectors = ours(edges, nodes.count, **METHODS[name])
        else:
            seconds, vectors = theirs(python, name, edges, space)
        x = unit(np.pad(vectors, ((0, nodes.count - len(vectors)), (0, 0)))[nodes.of_members])
        lines.append([name, f"{seconds:.1f} s"])
        for target in workload.CONGRESS_TARGETS:
            known = (y := np.array(accounts.texts(target))) != ""
            folds = PredefinedSplit(accounts.numbers("fold")[known])
            answers = cross_val_predict(LogisticRegression(C=10), x[known], y[known], cv=folds)
            lines[-1].append(f"{(answers == y[known]).mean():.1%}")
    size = f"Congress: {nodes.count:,} nodes, {len(edges):,} edges"
    return table((size, "Time", *workload.CONGRESS_TARGETS), lines)


def blogcatalog(data: Path) -> str:
    """As in the node2vec paper: its settings, and as many answers for a node as it has groups."""
    edges, pairs = (
        pl.read_csv(data / f"blogcatalog/{n}.csv.gz").to_numpy() for n in ("edges", "groups")
    )
    groups = np.zeros(pairs.max(axis=0) + 1, bool)
    groups[tuple(pairs.T)] = True
    lines = []
    for name, settings in {"Walks": {"p": 0.25, "q": 0.25}, "Fast": {"method": "fast"}}.items():
        announce(f"BlogCatalog, {name}")
        seconds, x = ours(edges, len(groups), dimensions=128, **settings)
        scores = []
        for seed in range(SPLITS):
            known, held = np.array_split(np.random.default_rng(seed).permutation(len(x)), 2)
            model = OneVsRestClassifier(LogisticRegression(C=10)).fit(x[known], groups[known])
            ranks = (-model.predict_proba(x[held])).argsort(axis=1).argsort(axis=1)
            answers = ranks < groups[held].sum(axis=1, keepdims=True)
            scores.append(
                [
                    f1_score(groups[held], answers, average=a, zero_division=0)
                    for a in ("macro", "micro")
                ]
            )
        lines.append([name, f"{seconds:.1f} s", *(f"{f1:.3f}" for f1 in np.mean(scores, axis=0))])
    return table(("BlogCatalog", "Time", "Macro-F1", "Micro-F1"), lines)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    folder, peers = Path(sys.argv[1]), (sys.argv[2:] or [None])[0]
    with tempfile.TemporaryDirectory() as scratch:
        print(congress(folder, peers, Workspace(Path(scratch))), blogcatalog(folder), sep="\n\n")
