"""The questions and their inputs."""

import graphs as solution
import numpy as np

from mlgrade import question


def graph(rng, share=0.4, n=8):
    upper = np.triu(rng.random((n, n)) < share, 1)
    return [np.flatnonzero(row).tolist() for row in upper | upper.T]


def web(rng):
    links = [rng.permutation(6)[: rng.integers(0, 4)].tolist() for _ in range(6)]
    return links, float(rng.uniform(0.7, 0.9)), int(rng.integers(2, 6))


def search(rng):
    return graph(rng, 0.28, 10), int(rng.integers(10))


def signals(rng):
    return graph(rng), rng.normal(size=(8, 3)).round(2).tolist()


question(solution.pagerank, points=10, inputs=web, count=8)
question(solution.hops, points=10, inputs=search, count=12)
question(solution.clustering_coefficients, points=10, inputs=lambda rng: (graph(rng),))
question(solution.gcn_aggregate, points=10, inputs=signals)
