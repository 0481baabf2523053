"""Plain solutions of the harder part (model-written), which go below those of solutions/."""

import functools


def learn_decision_list(X, y):
    left, rules = list(range(len(y))), []
    while left:
        for j in range(len(X[0])):
            for s in (1, -1):
                labels = {y[i] for i in left if X[i][j] == s}
                if len(labels) == 1:
                    rules.append((j, s, labels.pop()))
                    left = [i for i in left if X[i][j] != s]
    return rules


def fit_switches(y, k):
    @functools.cache
    def best(i, label, switches):
        if i == len(y):
            return 0, []
        options = [best(i + 1, label, switches)]
        if switches:
            options.append(best(i + 1, -label, switches - 1))
        mistakes, rest = min(options, key=lambda option: option[0])
        return mistakes + (y[i] != label), [label, *rest]

    return min(best(0, 1, k), best(0, -1, k))[1]
