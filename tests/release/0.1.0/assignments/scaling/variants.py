from checks import squared_error


@squared_error.variant
def with_a_loop(w, X, y):
    return sum((row @ w - target) ** 2 for row, target in zip(X, y))
