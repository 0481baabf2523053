"""Information theory."""

import math


def conditional_entropy(table):
    """H(Y | X) in bits. table[x][y] is a count, which may be 0; no row is all 0."""
    total = sum(sum(row) for row in table)
    bits = 0.0
    for row in table:
        for count in row:
            if count:
                bits -= count / total * math.log2(count / sum(row))
    return bits


def mutual_information(xs, ys):
    """The mutual information in bits of two paired lists of symbols, from their frequencies."""
    n = len(xs)
    pairs = list(zip(xs, ys, strict=True))
    bits = 0.0
    for x, y in sorted(set(pairs)):
        joint = pairs.count((x, y)) / n
        bits += joint * math.log2(joint / (xs.count(x) / n * ys.count(y) / n))
    return bits


def jensen_shannon(p, q):
    """The Jensen-Shannon divergence in bits of two distributions, which may contain zeros."""
    bits = 0.0
    for a, b in zip(p, q, strict=True):
        middle = (a + b) / 2
        for value in (a, b):
            if value > 0:
                bits += 0.5 * value * math.log2(value / middle)
    return bits


def huffman_length(counts):
    """The mean bits per symbol of a binary Huffman code for these counts, which stay unchanged."""
    weights = sorted(counts)
    bits = 0
    while len(weights) > 1:
        merged = weights[0] + weights[1]
        bits += merged
        weights = sorted([merged, *weights[2:]])
    return bits / sum(counts)


def arithmetic_interval(message, probs):
    """The tuple (low, high) to which arithmetic coding narrows [0, 1) for this message.

    The message is a list of indices into probs. Symbol 0 takes the lowest part of an interval.
    """
    low, width = 0.0, 1.0
    for symbol in message:
        low += width * sum(probs[:symbol])
        width *= probs[symbol]
    return low, low + width
