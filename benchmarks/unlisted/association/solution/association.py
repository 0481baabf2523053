"""Association rules."""


def frequent_items(baskets, min_support):
    """The sorted items that occur in at least this share of baskets. A basket may repeat items."""
    counts = {}
    for basket in baskets:
        for item in set(basket):
            counts[item] = counts.get(item, 0) + 1
    return sorted(item for item in counts if counts[item] / len(baskets) >= min_support)


def rule_quality(baskets, left, right):
    """The tuple (support, confidence, lift) of the rule left -> right, both lists of items."""

    def support(items):
        return sum(set(items) <= set(basket) for basket in baskets) / len(baskets)

    both = support(left + right)
    confidence = both / support(left)
    return both, confidence, confidence / support(right)


def candidates(frequent):
    """Apriori's sorted list of candidates of size k + 1, from the frequent itemsets of size k.

    Itemsets are sorted tuples. Every subset of size k of a candidate must be frequent.
    """
    found = []
    for a in frequent:
        for b in frequent:
            if a[:-1] == b[:-1] and a[-1] < b[-1]:
                joined = (*a, b[-1])
                if all(joined[:i] + joined[i + 1 :] in frequent for i in range(len(joined))):
                    found.append(joined)
    return sorted(found)


def closed_itemsets(itemsets, counts):
    """The itemsets, in the given order, that have no proper superset with the same count."""
    closed = []
    for items, count in zip(itemsets, counts, strict=True):
        larger = [c for other, c in zip(itemsets, counts, strict=True) if set(items) < set(other)]
        if count not in larger:
            closed.append(items)
    return closed


def pattern_count(sessions, pattern):
    """How many sessions contain the items of pattern in order, with any gaps between them."""
    total = 0
    for session in sessions:
        matched = 0
        for item in session:
            if matched < len(pattern) and item == pattern[matched]:
                matched += 1
        total += matched == len(pattern)
    return total
