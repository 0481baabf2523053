"""Naive Bayes and n-grams."""

import math
from collections import Counter


def ngram_counts(tokens, n):
    """A dict from each run of n consecutive tokens, as a tuple, to how often it occurs."""
    return dict(Counter(tuple(tokens[i : i + n]) for i in range(len(tokens) - n + 1)))


def word_likelihoods(docs, vocab, alpha):
    """P(word) for each word of vocab, from its occurrences in docs, with add-alpha smoothing.

    Each document is a list of words, all of them in vocab.
    """
    counts = Counter(word for doc in docs for word in doc)
    total = sum(counts.values()) + alpha * len(vocab)
    return {word: (counts[word] + alpha) / total for word in vocab}


def class_scores(doc, priors, likelihoods):
    """For each class c, the natural log of priors[c] times likelihoods[c][w] for each w in doc.

    The result is a dict. Words that are not in likelihoods[c] are skipped.
    """
    return {
        c: math.log(prior) + sum(math.log(likelihoods[c][w]) for w in doc if w in likelihoods[c])
        for c, prior in priors.items()
    }


def perplexity(tokens, bigrams):
    """The perplexity of every token but the first; bigrams[a][b] is P(b follows a)."""
    logs = [math.log(bigrams[tokens[i - 1]][tokens[i]]) for i in range(1, len(tokens))]
    return math.exp(-sum(logs) / len(logs))
