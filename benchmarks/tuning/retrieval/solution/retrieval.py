"""Search and retrieval. A document is a list of words, and its id is its position."""

import math


def inverted_index(docs):
    """A dict from each word to the ascending list of the ids that contain it, each id once."""
    index = {}
    for number, doc in enumerate(docs):
        for word in dict.fromkeys(doc):
            index.setdefault(word, []).append(number)
    return index


def bm25(query, docs, k1, b):
    """Each document's sum, over query words, of idf * tf (k1 + 1) / (tf + k1 (1 - b + b L / avgL)).
    Here idf = ln(1 + (N - df + 0.5) / (df + 0.5)), and L is the document's length."""
    average = sum(len(doc) for doc in docs) / len(docs)
    scores = [0.0] * len(docs)
    for word in query:
        df = sum(word in doc for doc in docs)
        idf = math.log(1 + (len(docs) - df + 0.5) / (df + 0.5))
        for i, doc in enumerate(docs):
            tf = doc.count(word)
            scores[i] += idf * tf * (k1 + 1) / (tf + k1 * (1 - b + b * len(doc) / average))
    return scores


def fuse(rankings, c):
    """Reciprocal rank fusion: a dict from id to its sum of 1 / (c + rank) over the rankings that
    list it. A ranking is a list of ids, best first, and ranks start at 1."""
    scores = {}
    for ranking in rankings:
        for rank, doc in enumerate(ranking, 1):
            scores[doc] = scores.get(doc, 0.0) + 1 / (c + rank)
    return scores


def rocchio(query, relevant, irrelevant, beta, gamma):
    """query + beta * mean(relevant) - gamma * mean(irrelevant), with negative weights set to 0."""
    updated = []
    for j, weight in enumerate(query):
        towards = sum(vector[j] for vector in relevant) / len(relevant)
        away = sum(vector[j] for vector in irrelevant) / len(irrelevant)
        updated.append(max(0.0, weight + beta * towards - gamma * away))
    return updated


def diversify(relevance, similarity, lam, k):
    """k ids in the order that maximal marginal relevance picks them. Each pick maximises
    lam * relevance - (1 - lam) * (its greatest similarity to an earlier pick, or 0 if none)."""
    picked = []
    for _ in range(k):
        gains = {}
        for i, value in enumerate(relevance):
            if i not in picked:
                overlap = max((similarity[i][j] for j in picked), default=0.0)
                gains[i] = lam * value - (1 - lam) * overlap
        picked.append(max(gains, key=gains.get))
    return picked
