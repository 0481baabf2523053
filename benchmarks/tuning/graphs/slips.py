"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Learning on graphs in plain Python.
"""

SLIPS = [
    {
        "question": "pagerank",
        "conceptual": False,
        "what": "The rank of pages without links leaks away.",
        "source": """\
def pagerank(links, damping, steps):
    N = len(links)
    pr = [1.0 / N for _ in links]
    for _ in range(steps):
        incoming = [0.0] * N
        for page, outs in enumerate(links):
            for dest in outs:  # FAULT
                incoming[dest] += pr[page] / len(outs)
        pr = [(1 - damping) / N + damping * x for x in incoming]
    return pr
""",
    },
    {
        "question": "pagerank",
        "conceptual": False,
        "what": "The new list is the old one, so updates are not simultaneous.",
        "source": """\
def pagerank(links, damping, steps):
    n = len(links)
    out = [row if row else list(range(n)) for row in links]
    old = [1 / n] * n
    for _ in range(steps):
        nxt = old  # FAULT
        for p in range(n):
            s = sum(old[q] / len(out[q]) for q in range(n) if p in out[q])
            nxt[p] = damping * s + (1 - damping) / n
        old = nxt
    return old
""",
    },
    {
        "question": "pagerank",
        "conceptual": True,
        "what": "A page takes rank from the pages that it links to.",
        "source": """\
def pagerank(links, damping, steps):
    size = len(links)
    score = [1 / size] * size
    for _ in range(steps):
        updated = []
        for page in range(size):
            linked = links[page] or range(size)
            votes = sum(score[other] for other in linked) / len(linked)  # FAULT
            updated.append((1 - damping) / size + damping * votes)
        score = updated
    return score
""",
    },
    {
        "question": "pagerank",
        "conceptual": False,
        "what": "The teleport term is not divided by the number of pages.",
        "source": """\
def pagerank(links, damping, steps):
    n = len(links)
    r = [1 / n] * n
    it = 0
    while it < steps:
        stuck = sum(r[i] for i in range(n) if len(links[i]) == 0)
        flow = [stuck / n] * n
        for i in range(n):
            for j in links[i]:
                flow[j] += r[i] / len(links[i])
        r = [1 - damping + damping * f for f in flow]  # FAULT
        it += 1
    return r
""",
    },
    {
        "question": "hops",
        "conceptual": False,
        "what": "It pops from the end, so the search is depth first.",
        "source": """\
def hops(adj, source):
    found = {source: 0}
    todo = [source]
    while todo:
        node = todo.pop()  # FAULT
        for nb in adj[node]:
            if nb not in found:
                found[nb] = found[node] + 1
                todo.append(nb)
    return [found.get(i, -1) for i in range(len(adj))]
""",
    },
    {
        "question": "hops",
        "conceptual": True,
        "what": "It takes each node removed from the queue to be one level deeper.",
        "source": """\
from collections import deque


def hops(adj, source):
    answer = [-1 for _ in adj]
    answer[source] = 0
    q = deque([source])
    level = 0
    while q:
        cur = q.popleft()
        level += 1  # FAULT
        for other in adj[cur]:
            if answer[other] < 0:
                answer[other] = level  # FAULT
                q.append(other)
    return answer
""",
    },
    {
        "question": "hops",
        "conceptual": False,
        "what": "The source is not marked as seen.",
        "source": """\
def hops(adj, source):
    d = [-1] * len(adj)
    seen = set()  # FAULT
    frontier = [source]
    depth = 0
    while frontier:
        following = []
        for u in frontier:
            d[u] = depth
            for v in adj[u]:
                if v not in seen:
                    seen.add(v)
                    following.append(v)
        frontier = following
        depth += 1
    return d
""",
    },
    {
        "question": "clustering_coefficients",
        "conceptual": False,
        "what": "Each edge is counted twice and then doubled.",
        "source": """\
def clustering_coefficients(adj):
    cc = []
    for v in range(len(adj)):
        k = len(adj[v])
        if k < 2:
            cc.append(0.0)
            continue
        edges = 0
        for a in adj[v]:
            edges += len(set(adj[a]) & set(adj[v]))
        cc.append(2 * edges / (k * (k - 1)))  # FAULT
    return cc
""",
    },
    {
        "question": "clustering_coefficients",
        "conceptual": False,
        "what": "The inner loop uses positions as node numbers.",
        "source": """\
def local(adj, friends):
    closed = possible = 0
    for i in range(len(friends)):
        for j in range(i + 1, len(friends)):
            possible += 1
            if j in adj[i]:  # FAULT
                closed += 1
    return closed / possible if possible else 0.0


def clustering_coefficients(adj):
    return [local(adj, friends) for friends in adj]
""",
    },
    {
        "question": "clustering_coefficients",
        "conceptual": True,
        "what": "It counts the node itself as part of its neighbourhood.",
        "source": """\
from itertools import combinations


def clustering_coefficients(adj):
    result = [0.0] * len(adj)
    for node, nbrs in enumerate(adj):
        if len(nbrs) >= 2:
            group = [node, *nbrs]  # FAULT
            tests = [y in adj[x] for x, y in combinations(group, 2)]
            result[node] = tests.count(True) / len(tests)
    return result
""",
    },
    {
        "question": "gcn_aggregate",
        "conceptual": False,
        "what": "All rows of the result are the same list.",
        "source": """\
import math


def gcn_aggregate(adj, features):
    n, d = len(features), len(features[0])
    deg = [len(a) + 1 for a in adj]
    H = [[0.0] * d] * n  # FAULT
    for u in range(n):
        for v in [*adj[u], u]:
            for f in range(d):
                H[u][f] += features[v][f] / math.sqrt(deg[u] * deg[v])
    return H
""",
    },
    {
        "question": "gcn_aggregate",
        "conceptual": True,
        "what": "It takes the symmetric normalisation to be a mean over the neighbourhood.",
        "source": """\
def gcn_aggregate(adj, features):
    hidden = []
    for node in range(len(adj)):
        messages = [features[node]] + [features[m] for m in adj[node]]
        columns = zip(*messages, strict=True)
        hidden.append([sum(col) / len(messages) for col in columns])  # FAULT
    return hidden
""",
    },
    {
        "question": "gcn_aggregate",
        "conceptual": False,
        "what": "Each message overwrites the last.",
        "source": """\
def gcn_aggregate(adj, features):
    inv_sqrt = [(1 + len(nb)) ** -0.5 for nb in adj]
    agg = [[0.0 for _ in row] for row in features]
    for i, nb in enumerate(adj):
        for j in sorted([i, *nb]):
            coef = inv_sqrt[i] * inv_sqrt[j]
            for c in range(len(agg[i])):
                agg[i][c] = coef * features[j][c]  # FAULT
    return agg
""",
    },
    {
        "question": "gcn_aggregate",
        "conceptual": True,
        "what": "It treats the self-loop as a residual connection, outside the normalisation.",
        "source": """\
import math


def gcn_aggregate(adj, features):
    new_features = []
    for i in range(len(adj)):
        h = list(features[i])  # FAULT
        for j in adj[i]:
            c_ij = math.sqrt(len(adj[i]) * len(adj[j]))  # FAULT
            h = [h[k] + features[j][k] / c_ij for k in range(len(h))]
        new_features.append(h)
    return new_features
""",
    },
    {
        "question": "gcn_aggregate",
        "conceptual": False,
        "what": "The second degree lacks its self-loop.",
        "source": """\
import math


def gcn_aggregate(adj, features):
    def weight(a, b):
        da = len(adj[a]) + 1
        db = max(len(adj[b]), 1)  # FAULT
        return 1 / math.sqrt(da * db)

    dims = range(len(features[0]))
    rows = []
    for a in range(len(adj)):
        hood = [a, *adj[a]]
        rows.append([sum(weight(a, b) * features[b][k] for b in hood) for k in dims])
    return rows
""",
    },
]
