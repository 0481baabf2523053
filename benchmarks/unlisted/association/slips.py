"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Association rules.
"""

SLIPS = [
    {
        "question": "frequent_items",
        "conceptual": True,
        "what": "Support counts purchases of an item rather than baskets that hold it.",
        "source": """\
from collections import Counter


def frequent_items(baskets, min_support):
    tally = Counter()
    for b in baskets:
        tally.update(b)  # FAULT
    needed = min_support * len(baskets)
    popular = [name for name, n in tally.items() if n >= needed]
    popular.sort()
    return popular
""",
    },
    {
        "question": "frequent_items",
        "conceptual": False,
        "what": "An item exactly at the threshold is left out.",
        "source": """\
def frequent_items(baskets, min_support):
    products = sorted({p for basket in baskets for p in basket})
    answer = []
    for p in products:
        hits = len([basket for basket in baskets if p in basket])
        if hits / len(baskets) > min_support:  # FAULT
            answer.append(p)
    return answer
""",
    },
    {
        "question": "frequent_items",
        "conceptual": False,
        "what": "An item's first basket is not recorded.",
        "source": """\
def frequent_items(baskets, min_support):
    where = {}
    for tid, goods in enumerate(baskets):
        for g in goods:
            if g not in where:
                where[g] = set()  # FAULT
            else:
                where[g].add(tid)
    n = len(baskets)
    return [g for g in sorted(where) if len(where[g]) / n >= min_support]
""",
    },
    {
        "question": "rule_quality",
        "conceptual": True,
        "what": "A basket is taken to contain an itemset if it holds any one of its items.",
        "source": """\
def rule_quality(baskets, left, right):
    n_l = n_r = n_lr = 0
    for t in baskets:
        has_l = len(set(left) & set(t)) > 0  # FAULT
        has_r = len(set(right) & set(t)) > 0  # FAULT
        if has_l:
            n_l += 1
        if has_r:
            n_r += 1
        if has_l and has_r:
            n_lr += 1
    N = len(baskets)
    return (n_lr / N, n_lr / n_l, n_lr * N / (n_l * n_r))
""",
    },
    {
        "question": "rule_quality",
        "conceptual": False,
        "what": "Lift divides by the right side's count instead of its share.",
        "source": """\
def how_many(baskets, wanted):
    c = 0
    for basket in baskets:
        if all(w in basket for w in wanted):
            c += 1
    return c


def rule_quality(baskets, left, right):
    together = how_many(baskets, left + right)
    supp = together / len(baskets)
    conf = together / how_many(baskets, left)
    lift = conf / how_many(baskets, right)  # FAULT
    return supp, conf, lift
""",
    },
    {
        "question": "rule_quality",
        "conceptual": False,
        "what": "The right side is counted only among baskets that hold the left side.",
        "source": """\
def rule_quality(baskets, left, right):
    total = len(baskets)
    with_left = [b for b in baskets if set(b).issuperset(left)]
    with_both = [b for b in with_left if set(b).issuperset(right)]
    with_right = [b for b in with_left if set(b).issuperset(right)]  # FAULT
    s = len(with_both) / total
    c = len(with_both) / len(with_left)
    baseline = len(with_right) / total
    return s, c, c / baseline
""",
    },
    {
        "question": "candidates",
        "conceptual": True,
        "what": "Itemsets are joined but never pruned for infrequent subsets.",
        "source": """\
def candidates(frequent):
    out = set()
    for i in range(len(frequent)):
        for j in range(i + 1, len(frequent)):
            merged = set(frequent[i]) | set(frequent[j])
            if len(merged) == len(frequent[i]) + 1:  # FAULT
                out.add(tuple(sorted(merged)))  # FAULT
    return sorted(out)
""",
    },
    {
        "question": "candidates",
        "conceptual": False,
        "what": "The flag is overwritten, so only the last subset decides.",
        "source": """\
from itertools import combinations


def candidates(frequent):
    if not frequent:
        return []
    k = len(frequent[0])
    universe = sorted({x for s in frequent for x in s})
    result = []
    for cand in combinations(universe, k + 1):
        ok = True
        for sub in combinations(cand, k):
            ok = sub in frequent  # FAULT
        if ok:
            result.append(cand)
    return result
""",
    },
    {
        "question": "candidates",
        "conceptual": False,
        "what": "The same candidate is added once for every pair that makes it.",
        "source": """\
import itertools


def candidates(frequent):
    known = set(frequent)
    C = []
    for p, q in itertools.combinations(frequent, 2):
        u = tuple(sorted(set(p + q)))
        if len(u) != len(p) + 1:
            continue
        if known.issuperset(itertools.combinations(u, len(p))):
            C.append(u)  # FAULT
    return sorted(C)  # FAULT
""",
    },
    {
        "question": "closed_itemsets",
        "conceptual": True,
        "what": "Closed itemsets are confused with maximal ones, so counts are ignored.",
        "source": """\
def closed_itemsets(itemsets, counts):
    keep = []
    for s in itemsets:
        covered = False
        for t in itemsets:
            if len(t) > len(s) and all(x in t for x in s):  # FAULT
                covered = True
                break
        if not covered:
            keep.append(s)
    return keep
""",
    },
    {
        "question": "closed_itemsets",
        "conceptual": False,
        "what": "Tuples are compared with <, which is dictionary order and not inclusion.",
        "source": """\
def closed_itemsets(itemsets, counts):
    sup = dict(zip(itemsets, counts))
    res = []
    for small in itemsets:
        supersets = [big for big in itemsets if small < big]  # FAULT
        if all(sup[big] != sup[small] for big in supersets):
            res.append(small)
    return res
""",
    },
    {
        "question": "closed_itemsets",
        "conceptual": False,
        "what": "The helper returns after looking at the first superset only.",
        "source": """\
def is_closed(i, itemsets, counts):
    mine = set(itemsets[i])
    for j in range(len(itemsets)):
        if j != i and mine.issubset(itemsets[j]):
            return counts[j] != counts[i]  # FAULT
    return True


def closed_itemsets(itemsets, counts):
    return [itemsets[i] for i in range(len(itemsets)) if is_closed(i, itemsets, counts)]
""",
    },
    {
        "question": "pattern_count",
        "conceptual": True,
        "what": "Only the first occurrence of each item is considered.",
        "source": """\
def pattern_count(sessions, pattern):
    n = 0
    for s in sessions:
        if not all(p in s for p in pattern):
            continue
        places = [s.index(p) for p in pattern]  # FAULT
        if places == sorted(places):  # FAULT
            n += 1
    return n
""",
    },
    {
        "question": "pattern_count",
        "conceptual": False,
        "what": "The search resumes at the matched item, so it can match twice.",
        "source": """\
def contains(seq, pattern):
    rest = seq
    for wanted in pattern:
        if wanted not in rest:
            return False
        rest = rest[rest.index(wanted) :]  # FAULT
    return True


def pattern_count(sessions, pattern):
    return sum(1 for seq in sessions if contains(seq, pattern))
""",
    },
    {
        "question": "pattern_count",
        "conceptual": False,
        "what": "A partial match carries over into the next session.",
        "source": """\
def pattern_count(sessions, pattern):
    found = 0
    j = 0  # FAULT
    for visit in sessions:
        i = 0  # FAULT
        while i < len(visit) and j < len(pattern):
            if visit[i] == pattern[j]:
                j += 1
            i += 1
        if j == len(pattern):
            found += 1
            j = 0
    return found
""",
    },
]
