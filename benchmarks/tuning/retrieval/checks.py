"""The questions and their inputs."""

import retrieval as solution

from mlgrade import question

WORDS = ["ant", "bee", "cat", "dog", "eel", "fox", "gnu"]


def corpus(rng):
    return [rng.choice(WORDS, int(rng.integers(3, 9))).tolist() for _ in range(5)]


def documents(rng):
    return (corpus(rng),)


def search(rng):
    query = rng.permutation(WORDS)[:3].tolist()
    return query, corpus(rng), float(rng.uniform(1.2, 2)), float(rng.uniform(0.5, 0.9))


def rankings(rng):
    return [rng.permutation(7)[:5].tolist() for _ in range(3)], int(rng.integers(5, 61))


def feedback(rng):
    rows = (rng.uniform(size=(6, 7)) ** 2).round(2).tolist()
    return rows[0], rows[1:4], rows[4:], float(rng.uniform(0.4, 0.8)), float(rng.uniform(0.6, 1))


def candidates(rng):
    vectors = rng.uniform(size=(8, 4)) ** 3
    vectors /= (vectors**2).sum(axis=1, keepdims=True) ** 0.5
    similarity = (vectors @ vectors.T).tolist()
    return rng.uniform(size=8).tolist(), similarity, float(rng.uniform(0.3, 0.6)), 5


question(solution.inverted_index, points=10, inputs=documents)
question(solution.bm25, points=10, inputs=search)
question(solution.fuse, points=10, inputs=rankings)
question(solution.rocchio, points=10, inputs=feedback)
question(solution.diversify, points=10, inputs=candidates, count=10)
