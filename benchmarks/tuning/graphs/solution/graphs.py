"""Learning on graphs in plain Python."""


def pagerank(links, damping, steps):
    """The ranks after this many simultaneous updates from uniform.

    links[i] lists the pages that i links to. A page without links spreads its rank over all.
    """
    n = len(links)
    rank = [1 / n] * n
    for _ in range(steps):
        new = [(1 - damping) / n] * n
        for i in range(n):
            targets = links[i] or range(n)
            for j in targets:
                new[j] += damping * rank[i] / len(targets)
        rank = new
    return rank


def hops(adj, source):
    """The fewest edges from source to each node, or -1. adj[i] lists the neighbours of i."""
    dist = [-1] * len(adj)
    dist[source] = 0
    queue = [source]
    for u in queue:
        for v in adj[u]:
            if dist[v] == -1:
                dist[v] = dist[u] + 1
                queue.append(v)
    return dist


def clustering_coefficients(adj):
    """For each node, the share of pairs of its neighbours that are joined; 0 without a pair."""
    out = []
    for near in adj:
        pairs = [(a, b) for a in near for b in near if a < b]
        joined = sum(b in adj[a] for a, b in pairs)
        out.append(joined / len(pairs) if pairs else 0.0)
    return out


def gcn_aggregate(adj, features):
    """D^-1/2 (A + I) D^-1/2 times the features, where the degrees D count the self-loop."""
    out = []
    for i, near in enumerate(adj):
        row = [0.0] * len(features[i])
        for j in [i, *near]:
            norm = ((len(near) + 1) * (len(adj[j]) + 1)) ** 0.5
            for k, value in enumerate(features[j]):
                row[k] += value / norm
        out.append(row)
    return out
