"""The other Node2Vec packages, for the Python of their own environment.

node2vec_peers.py NAME EDGES.npy THREADS RESULT.npz    embeds a graph at the paper's settings
node2vec_peers.py steps                                prints tests/fixtures/node2vec_steps.json
"""

import json
import sys
from time import perf_counter

import networkx as nx
import numpy as np

DIMENSIONS, WALKS, LENGTH, WINDOW = 300, 10, 80, 10
# Triangles, a square, a hub and a leaf.
SMALL = [(0, 1), (0, 2), (1, 2), (2, 3), (3, 4), (4, 5), (5, 2), (5, 6), (0, 5), (2, 6), (6, 7)]


def node2vec(edges, threads):
    from node2vec import Node2Vec

    walker = Node2Vec(nx.Graph(edges), DIMENSIONS, LENGTH, WALKS, workers=threads, quiet=True)
    return walker.fit(window=WINDOW, min_count=1, epochs=1).wv


def pecanpy(edges, threads):
    from pecanpy.graph import AdjlstGraph
    from pecanpy.pecanpy import FirstOrderUnweighted  # its quickest, for p = q = 1

    listed = AdjlstGraph()
    for first, second in edges:
        listed.add_edge(first, second)
    graph = FirstOrderUnweighted.from_adjlst_graph(listed, workers=threads)
    return dict(zip(graph.nodes, graph.embed(DIMENSIONS, WALKS, LENGTH, WINDOW, 1), strict=True))


def fastnode2vec(edges, threads):
    from fastnode2vec import Graph, Node2Vec

    graph = Graph(edges, directed=False, weighted=False, verbose=False)
    model = Node2Vec(graph, DIMENSIONS, LENGTH, WINDOW, workers=threads)
    model.train(epochs=WALKS, verbose=False)  # it calls a walk from each node an epoch
    return model.wv


def steps(p, q):
    """The chance of each next node, for each way of having come to each node."""
    from node2vec import Node2Vec

    table = Node2Vec(nx.Graph(SMALL), walk_length=2, num_walks=1, p=p, q=q, quiet=True).d_graph
    for here, own in table.items():
        for before, shares in own["probabilities"].items():
            chances = dict(zip(own["neighbors"], shares.tolist(), strict=True))
            yield before, here, [round(chances.get(node, 0), 9) for node in range(len(table))]


if __name__ == "__main__" and sys.argv[1] == "steps":
    biases = [(1, 1), (0.25, 4), (4, 0.25), (0.01, 1), (100, 50), (0.01, 0.01)]
    cases = ({"p": p, "q": q, "edges": SMALL, "steps": sorted(steps(p, q))} for p, q in biases)
    print("[" + ",\n".join(map(json.dumps, cases)) + "]")
elif __name__ == "__main__":
    name, source, threads, result = sys.argv[1:]
    numbered = np.load(source)
    __import__(name)  # as for userkind, imports are not timed
    start = perf_counter()
    found = globals()[name]([tuple(edge) for edge in numbered.astype(str).tolist()], int(threads))
    seconds = perf_counter() - start
    vectors = np.zeros((numbered.max() + 1, DIMENSIONS), np.float32)
    for node in np.unique(numbered):
        vectors[node] = found[str(node)]
    np.savez(result, seconds=seconds, vectors=vectors)
