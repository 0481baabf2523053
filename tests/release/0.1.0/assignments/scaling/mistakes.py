from checks import gradient, standardize


@standardize.mistake("Your variance divides by n - 1. Here it divides by n.")
def sample_variance(X):
    return (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)


@gradient.mistake("The targets are missing from your residual.")
def no_targets(w, X, y):
    return 2 * X.T @ (X @ w)
