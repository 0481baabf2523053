"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Information theory.
"""

SLIPS = [
    {
        "question": "conditional_entropy",
        "conceptual": True,
        "what": "The rows' entropies are averaged equally, not weighted by P(x).",
        "source": """\
import math


def entropy(counts):
    n = sum(counts)
    return -sum(c / n * math.log2(c / n) for c in counts if c > 0)


def conditional_entropy(table):
    per_row = []
    for r in table:
        per_row.append(entropy(r))  # FAULT
    return sum(per_row) / len(per_row)  # FAULT
""",
    },
    {
        "question": "conditional_entropy",
        "conceptual": False,
        "what": "A zero count ends the row instead of being skipped.",
        "source": """\
import math


def conditional_entropy(table):
    N = sum(map(sum, table))
    H = 0
    for x in range(len(table)):
        nx = sum(table[x])
        h = 0
        for y in range(len(table[x])):
            if table[x][y] == 0:
                break  # FAULT
            p = table[x][y] / nx
            h += p * math.log(1 / p, 2)
        H += nx / N * h
    return H
""",
    },
    {
        "question": "conditional_entropy",
        "conceptual": False,
        "what": "The marginal of Y is subtracted in the chain rule instead of that of X.",
        "source": """\
from math import log2


def conditional_entropy(table):
    cells = [c for line in table for c in line]
    n = sum(cells)
    marginal = [sum(part) for part in zip(*table)]  # FAULT
    h_xy = -sum((c / n) * log2(c / n) for c in cells if c != 0)
    h_x = -sum((m / n) * log2(m / n) for m in marginal if m != 0)
    return h_xy - h_x
""",
    },
    {
        "question": "mutual_information",
        "conceptual": True,
        "what": "The sum runs over samples yet still weights each by its joint probability.",
        "source": """\
from collections import Counter
from math import log2


def mutual_information(xs, ys):
    N = len(xs)
    cx, cy, cxy = Counter(xs), Counter(ys), Counter(zip(xs, ys))
    mi = 0
    for a, b in zip(xs, ys):  # FAULT
        p_ab = cxy[a, b] / N
        p_a = cx[a] / N
        p_b = cy[b] / N
        mi += p_ab * log2(p_ab / (p_a * p_b))
    return mi
""",
    },
    {
        "question": "mutual_information",
        "conceptual": False,
        "what": "The rows of the joint table are all the same list.",
        "source": """\
import math


def mutual_information(xs, ys):
    xv, yv = sorted(set(xs)), sorted(set(ys))
    joint = [[0] * len(yv)] * len(xv)  # FAULT
    for t in range(len(xs)):
        joint[xv.index(xs[t])][yv.index(ys[t])] += 1 / len(xs)
    info = 0
    for i in range(len(xv)):
        for j in range(len(yv)):
            px = sum(joint[i])
            py = sum(row[j] for row in joint)
            if joint[i][j] > 0:
                info += joint[i][j] * math.log2(joint[i][j] / px / py)
    return info
""",
    },
    {
        "question": "mutual_information",
        "conceptual": False,
        "what": "The entropies are in nats.",
        "source": """\
import math


def H(symbols):
    h = 0.0
    for s in set(symbols):
        f = symbols.count(s) / len(symbols)
        h -= f * math.log(f)  # FAULT
    return h


def mutual_information(xs, ys):
    both = [(xs[i], ys[i]) for i in range(len(xs))]
    return H(xs) + H(ys) - H(both)
""",
    },
    {
        "question": "jensen_shannon",
        "conceptual": True,
        "what": "The two KL divergences between p and q are averaged, with no mixture.",
        "source": """\
import math


def kl(first, second):
    d = 0
    for u, v in zip(first, second):
        if u > 0 and v > 0:
            d += u * math.log2(u / v)
    return d


def jensen_shannon(p, q):
    forward = kl(p, q)  # FAULT
    backward = kl(q, p)  # FAULT
    return (forward + backward) / 2
""",
    },
    {
        "question": "jensen_shannon",
        "conceptual": False,
        "what": "An elif skips q's term wherever p is positive.",
        "source": """\
from math import log


def jensen_shannon(p, q):
    dp = 0
    dq = 0
    for i in range(len(p)):
        m = 0.5 * (p[i] + q[i])
        if p[i] != 0:
            dp += p[i] * log(p[i] / m, 2)
        elif q[i] != 0:  # FAULT
            dq += q[i] * log(q[i] / m, 2)
    return 0.5 * dp + 0.5 * dq
""",
    },
    {
        "question": "jensen_shannon",
        "conceptual": False,
        "what": "Adding the lists joins them instead of adding their entries.",
        "source": """\
import math


def shannon(dist):
    return sum(-x * math.log2(x) for x in dist if x)


def jensen_shannon(p, q):
    mix = [x / 2 for x in p + q]  # FAULT
    average = (shannon(p) + shannon(q)) / 2
    return shannon(mix) - average
""",
    },
    {
        "question": "huffman_length",
        "conceptual": True,
        "what": "Code lengths are taken to be the rounded-up surprisals, as in a Shannon code.",
        "source": """\
import math


def huffman_length(counts):
    n = sum(counts)
    probs = [c / n for c in counts]
    lengths = [math.ceil(-math.log2(p)) for p in probs]  # FAULT
    expected = 0
    for p, size in zip(probs, lengths):
        expected += p * size
    return expected
""",
    },
    {
        "question": "huffman_length",
        "conceptual": False,
        "what": "The list is used as a heap without being heapified.",
        "source": """\
import heapq


def huffman_length(counts):
    heap = list(counts)  # FAULT
    cost = 0
    for _ in range(len(counts) - 1):
        a = heapq.heappop(heap)
        b = heapq.heappop(heap)
        heapq.heappush(heap, a + b)
        cost += a + b
    return cost / heap[0]
""",
    },
    {
        "question": "huffman_length",
        "conceptual": False,
        "what": "The second pop skips a node, because the first has shifted the list.",
        "source": """\
def huffman_length(counts):
    depth = [0] * len(counts)
    nodes = [(c, [i]) for i, c in enumerate(counts)]
    while len(nodes) > 2:
        nodes.sort()
        w1, leaves1 = nodes.pop(0)
        w2, leaves2 = nodes.pop(1)  # FAULT
        for leaf in leaves1 + leaves2:
            depth[leaf] += 1
        nodes.append((w1 + w2, leaves1 + leaves2))
    return sum(c * (d + 1) for c, d in zip(counts, depth)) / sum(counts)
""",
    },
    {
        "question": "arithmetic_interval",
        "conceptual": True,
        "what": "A symbol's offset is not rescaled to the current interval.",
        "source": """\
def arithmetic_interval(message, probs):
    starts = {}
    running = 0
    for s, p in enumerate(probs):
        starts[s] = running
        running += p
    left = 0
    size = 1
    for s in message:
        left = left + starts[s]  # FAULT
        size = size * probs[s]
    return (left, left + size)
""",
    },
    {
        "question": "arithmetic_interval",
        "conceptual": False,
        "what": "The upper end is computed from the already updated lower end.",
        "source": """\
def arithmetic_interval(message, probs):
    cdf = [0]
    for p in probs:
        cdf.append(cdf[-1] + p)
    lo, hi = 0, 1
    for m in message:
        span = hi - lo
        lo = lo + span * cdf[m]  # FAULT
        hi = lo + span * cdf[m + 1]  # FAULT
    return lo, hi
""",
    },
    {
        "question": "arithmetic_interval",
        "conceptual": False,
        "what": "For symbol 0, index -1 wraps round to the last cumulative probability.",
        "source": """\
from itertools import accumulate


def arithmetic_interval(message, probs):
    cum = list(accumulate(probs))
    a = 0.0
    b = 1.0
    for sym in message:
        below = cum[sym - 1]  # FAULT
        upto = cum[sym]
        a, b = a + (b - a) * below, a + (b - a) * upto
    return a, b
""",
    },
]
