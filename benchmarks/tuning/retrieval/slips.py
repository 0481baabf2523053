"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Search and retrieval.
"""

SLIPS = [
    {
        "question": "inverted_index",
        "conceptual": True,
        "what": "A posting is added for every occurrence, not for every document.",
        "source": """\
from collections import defaultdict


def inverted_index(docs):
    postings = defaultdict(list)
    for doc_id in range(len(docs)):
        for token in docs[doc_id]:  # FAULT
            postings[token].append(doc_id)
    return dict(postings)
""",
    },
    {
        "question": "inverted_index",
        "conceptual": False,
        "what": "Every word shares one list.",
        "source": """\
def inverted_index(docs):
    vocab = sorted({w for d in docs for w in d})
    inv = dict.fromkeys(vocab, [])  # FAULT
    for i, d in enumerate(docs):
        for w in vocab:
            if w in d:
                inv[w].append(i)
    return inv
""",
    },
    {
        "question": "inverted_index",
        "conceptual": False,
        "what": "The document in which a word is first seen is not recorded.",
        "source": """\
def inverted_index(docs):
    table = {}
    n = 0
    for text in docs:
        for term in set(text):
            if term in table:
                table[term].append(n)
            else:
                table[term] = []  # FAULT
        n += 1
    return table
""",
    },
    {
        "question": "bm25",
        "conceptual": True,
        "what": "The document frequency counts occurrences instead of documents.",
        "source": """\
import math
from collections import Counter


def bm25(query, docs, k1, b):
    N = len(docs)
    df = Counter()
    for d in docs:
        df.update(d)  # FAULT
    avgdl = sum(map(len, docs)) / N
    results = []
    for d in docs:
        tf = Counter(d)
        K = k1 * (1 - b + b * len(d) / avgdl)
        s = 0.0
        for q in query:
            idf = math.log(1 + (N - df[q] + 0.5) / (df[q] + 0.5))
            s += idf * tf[q] * (k1 + 1) / (tf[q] + K)
        results.append(s)
    return results
""",
    },
    {
        "question": "bm25",
        "conceptual": False,
        "what": "The length is that of the table of counts, so repeats are not counted.",
        "source": """\
import math
from collections import Counter


def idf(term, docs):
    n = len([d for d in docs if term in d])
    return math.log(1 + (len(docs) - n + 0.5) / (n + 0.5))


def bm25(query, docs, k1, b):
    mean_len = sum(len(d) for d in docs) / len(docs)
    out = []
    for bag in map(Counter, docs):
        length = len(bag)  # FAULT
        norm = 1 - b + b * length / mean_len
        parts = [idf(t, docs) * bag[t] * (k1 + 1) / (bag[t] + k1 * norm) for t in query]
        out.append(sum(parts))
    return out
""",
    },
    {
        "question": "bm25",
        "conceptual": False,
        "what": "A word missing from the document ends the loop over the query.",
        "source": """\
import math


def bm25(query, docs, k1, b):
    lengths = [len(x) for x in docs]
    avg = sum(lengths) / len(lengths)
    totals = []
    for document, size in zip(docs, lengths):
        total = 0.0
        for w in query:
            if w not in document:
                break  # FAULT
            f = document.count(w)
            hits = sum(1 for other in docs if w in other)
            weight = math.log1p((len(docs) - hits + 0.5) / (hits + 0.5))
            total += weight * f * (k1 + 1) / (f + k1 * (1 - b + b * size / avg))
        totals.append(total)
    return totals
""",
    },
    {
        "question": "fuse",
        "conceptual": True,
        "what": "A document missing from a ranking is given the rank after the last.",
        "source": """\
def fuse(rankings, c):
    everything = set()
    for r in rankings:
        everything.update(r)
    fused = {}
    for d in everything:
        positions = []
        for r in rankings:
            if d in r:
                positions.append(r.index(d) + 1)
            else:
                positions.append(len(r) + 1)  # FAULT
        fused[d] = sum(1 / (c + p) for p in positions)
    return fused
""",
    },
    {
        "question": "fuse",
        "conceptual": False,
        "what": "The ranks start at 0.",
        "source": """\
from collections import defaultdict


def fuse(rankings, c):
    rrf = defaultdict(float)
    for run in rankings:
        for pos, doc_id in enumerate(run):  # FAULT
            rrf[doc_id] += 1.0 / (pos + c)
    return dict(rrf)
""",
    },
    {
        "question": "fuse",
        "conceptual": False,
        "what": "The rank counter is not reset between rankings.",
        "source": """\
def fuse(rankings, c):
    total = {}
    place = 1  # FAULT
    for results in rankings:  # FAULT
        for item in results:
            if item not in total:
                total[item] = 0
            total[item] += 1 / (c + place)
            place += 1
    return total
""",
    },
    {
        "question": "rocchio",
        "conceptual": True,
        "what": "The feedback is clipped at zero before it is added, so no weight can fall.",
        "source": """\
def centroid(vectors):
    return [sum(col) / len(col) for col in zip(*vectors)]


def rocchio(query, relevant, irrelevant, beta, gamma):
    good = centroid(relevant)
    bad = centroid(irrelevant)
    shift = [beta * g - gamma * x for g, x in zip(good, bad)]
    shift = [s if s > 0 else 0.0 for s in shift]  # FAULT
    return [q + s for q, s in zip(query, shift)]  # FAULT
""",
    },
    {
        "question": "rocchio",
        "conceptual": False,
        "what": "The second mean is divided by the size of the first set.",
        "source": """\
def rocchio(query, relevant, irrelevant, beta, gamma):
    q = list(query)
    for doc in relevant:
        for t in range(len(q)):
            q[t] += beta * doc[t] / len(relevant)
    for doc in irrelevant:
        for t in range(len(q)):
            q[t] -= gamma * doc[t] / len(relevant)  # FAULT
    return [max(x, 0.0) for x in q]
""",
    },
    {
        "question": "rocchio",
        "conceptual": False,
        "what": "Assigning to the loop variable does not change the list.",
        "source": """\
def rocchio(query, relevant, irrelevant, beta, gamma):
    dim = len(query)
    pos = [sum(d[i] for d in relevant) / len(relevant) for i in range(dim)]
    neg = [sum(d[i] for d in irrelevant) / len(irrelevant) for i in range(dim)]
    new_query = [query[i] + beta * pos[i] - gamma * neg[i] for i in range(dim)]
    for i, value in enumerate(new_query):
        if value < 0:
            value = 0.0  # FAULT
    return new_query
""",
    },
    {
        "question": "diversify",
        "conceptual": True,
        "what": "Only the latest pick counts towards the redundancy.",
        "source": """\
def diversify(relevance, similarity, lam, k):
    pool = list(range(len(relevance)))
    redundancy = [0.0] * len(relevance)
    order = []
    while len(order) < k:
        winner = max(pool, key=lambda d: lam * relevance[d] - (1 - lam) * redundancy[d])
        order.append(winner)
        pool.remove(winner)
        for d in pool:
            redundancy[d] = similarity[d][winner]  # FAULT
    return order
""",
    },
    {
        "question": "diversify",
        "conceptual": False,
        "what": "The best score starts at 0, though scores can be negative.",
        "source": """\
def diversify(relevance, similarity, lam, k):
    selected = []
    for step in range(k):
        best_doc = -1
        best_score = 0  # FAULT
        for cand in range(len(relevance)):
            if cand in selected:
                continue
            closest = 0
            for s in selected:
                closest = max(closest, similarity[cand][s])
            mmr = lam * relevance[cand] - (1 - lam) * closest
            if mmr > best_score:
                best_doc, best_score = cand, mmr
        selected.append(best_doc)
    return selected
""",
    },
    {
        "question": "diversify",
        "conceptual": False,
        "what": "A position in the list of those left is recorded as an id.",
        "source": """\
def diversify(relevance, similarity, lam, k):
    left = list(range(len(relevance)))
    chosen = []
    for _ in range(k):
        values = []
        for x in left:
            sim = max([similarity[x][y] for y in chosen]) if chosen else 0
            values.append(lam * relevance[x] - (1 - lam) * sim)
        at = values.index(max(values))
        chosen.append(at)  # FAULT
        del left[at]
    return chosen
""",
    },
]
