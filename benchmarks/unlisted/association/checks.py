"""The questions and their inputs."""

from itertools import combinations

import association as solution

from mlgrade import question

ITEMS = ["bread", "eggs", "jam", "milk", "rice", "tea"]


def draw(rng, n, low, high, items=ITEMS):
    return [rng.choice(items, rng.integers(low, high)).tolist() for _ in range(n)]


def shop(rng):
    return draw(rng, 8, 2, 6), float(rng.choice([0.375, 0.5, 0.625]))


def rule(rng):
    a, b, c = rng.permutation(ITEMS)[:3].tolist()
    return [*draw(rng, 9, 3, 7), [b, c, a]], [a, b], [c]


def levels(rng):
    for k in (2, 3, 2, 3, 2, 1):
        every = list(combinations(ITEMS[:5], k))
        yield ([items for items in every if rng.random() < 0.75],)


def mined(rng):
    baskets = [set(basket) for basket in draw(rng, 6, 2, 5, ITEMS[:5])]
    every = [items for k in (1, 2, 3) for items in combinations(ITEMS[:5], k)]
    counts = {items: sum(set(items) <= basket for basket in baskets) for items in every}
    present = [items for items in every if counts[items]]
    return present, [counts[items] for items in present]


def clicks(rng):
    return draw(rng, 8, 4, 9, ITEMS[:4]), draw(rng, 1, 2, 4, ITEMS[:4])[0]


question(solution.frequent_items, points=10, inputs=shop, count=8)
question(solution.rule_quality, points=10, inputs=rule)
question(solution.candidates, points=10, inputs=levels)
question(solution.closed_itemsets, points=10, inputs=mined)
question(solution.pattern_count, points=10, inputs=clicks, count=10)
