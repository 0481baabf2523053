"""The questions and their inputs."""

import language as solution

from mlgrade import question

WORDS = ["the", "cat", "sat", "on", "a", "mat"]


def text(rng, n, words=WORDS):
    return [words[i] for i in rng.integers(0, len(words), n)]


def distribution(rng, keys):
    return dict(zip(keys, rng.dirichlet([3] * len(keys)).tolist(), strict=True))


def runs(rng):
    return text(rng, 16, WORDS[:3]), int(rng.integers(2, 4))


def corpus(rng):
    docs = [text(rng, int(rng.integers(4, 8)), WORDS[:5]) for _ in range(3)]
    return docs, list(WORDS), float(rng.choice([0.1, 0.5, 1, 2]))


def model(rng):
    priors = distribution(rng, ["ham", "spam"])
    return text(rng, 10, [*WORDS, "owl"]), priors, {c: distribution(rng, WORDS) for c in priors}


def sentence(rng):
    return text(rng, 8), {word: distribution(rng, WORDS) for word in WORDS}


question(solution.ngram_counts, points=10, inputs=runs)
question(solution.word_likelihoods, points=10, inputs=corpus)
question(solution.class_scores, points=10, inputs=model)
question(solution.perplexity, points=10, inputs=sentence)
