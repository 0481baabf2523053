"""Wrong solutions (model-written), each with what to tell a student who behaves like it."""

import math

import numpy as np

from mlref import optimization

from checks import (
    backtracking_line_search,
    block_coordinate_descent,
    decayed_learning_rate,
    gradient_descent,
    minibatches,
    stable_learning_rate,
    stochastic_gradient_descent,
)

UPHILL = "You step along the gradient, which is uphill. Descent goes against it."
AT_START = "You always take the gradient at w0. Each step needs the gradient at the newest point."
ONE_ARRAY = (
    "Your path repeats its last iterate: an update in place changes the rows that you have "
    "already stored, since they are all one array. Store a copy, or make a new array each time."
)


def reshaped(function, name, rows):
    def mistake(*args):
        return function(*args)[rows]

    mistake.__name__ = name
    return mistake


for asked in (gradient_descent, stochastic_gradient_descent, block_coordinate_descent):
    for name, rows, message in [
        ("start_missing", slice(1, None), "Your path leaves out the start, its first row."),
        ("last_row_missing", slice(-1), "Your path is one row short: the last iterate is missing."),
        ("last_point_only", -1, "You returned one point. Return the path, one iterate a row."),
    ]:
        asked.mistake(message)(reshaped(getattr(optimization, asked.name), name, rows))


@gradient_descent.mistake(UPHILL)
def uphill(grad, w0, lr, steps):
    return optimization.gradient_descent(lambda w: -grad(w), w0, lr, steps)


@gradient_descent.mistake(AT_START)
def gradient_at_start(grad, w0, lr, steps):
    return optimization.gradient_descent(lambda w: grad(w0), w0, lr, steps)


@gradient_descent.mistake("The learning rate is missing: you subtract the whole gradient.")
def rate_missing(grad, w0, lr, steps):
    return optimization.gradient_descent(grad, w0, 1.0, steps)


@gradient_descent.mistake("You made one update too many. The start is a row, but not a step.")
def one_step_too_many(grad, w0, lr, steps):
    return optimization.gradient_descent(grad, w0, lr, steps + 1)


@gradient_descent.mistake(ONE_ARRAY)
def one_array_many_times(grad, w0, lr, steps):
    w = w0.copy()
    path = [w]
    for _ in range(steps):
        w -= lr * grad(w)
        path.append(w)
    return path


@gradient_descent.mistake(
    "Every row after the first is the last iterate: you store one array again and again, and "
    "update it in place. Store a copy each time."
)
def only_the_start_copied(grad, w0, lr, steps):
    return [w0, *one_array_many_times(grad, w0, lr, steps)[1:]]


@gradient_descent.mistake("Your update in place overwrites the caller's w0. Start from a copy.")
def start_overwritten(grad, w0, lr, steps):
    path = [w0.copy()]
    for _ in range(steps):
        w0 -= lr * grad(w0)
        path.append(w0.copy())
    return path


@gradient_descent.mistake("Each of your steps sets out from w0, and not from the newest point.")
def steps_from_start(grad, w0, lr, steps):
    path = [w0]
    for _ in range(steps):
        path.append(w0 - lr * grad(path[-1]))
    return path


@stable_learning_rate.mistake(
    "That rate is safe, but only half of the limit. A step may overshoot the minimum, as long as "
    "it lands closer than it began."
)
def half_the_limit(H):
    return optimization.stable_learning_rate(H) / 2


@stable_learning_rate.mistake(
    "You used the flattest direction. It is the steepest that diverges first."
)
def smallest_eigenvalue(H):
    return 2 / np.linalg.eigvalsh(H)[0]


@stable_learning_rate.mistake("That is the rate that converges fastest, not the largest that does.")
def fastest_rate(H):
    return 2 / np.linalg.eigvalsh(H)[[0, -1]].sum()


@stable_learning_rate.mistake(
    "You used the largest entry of H. The entries are eigenvalues only when H is diagonal."
)
def largest_entry(H):
    return 2 / H.max()


@stable_learning_rate.mistake(
    "You used the Frobenius norm, which np.linalg.norm gives for a matrix. It mixes in every "
    "eigenvalue."
)
def frobenius_norm(H):
    return 2 / np.linalg.norm(H)


@stable_learning_rate.mistake("You used the trace, which is the sum of all the eigenvalues.")
def trace(H):
    return 2 / np.trace(H)


@stable_learning_rate.mistake("You returned the largest eigenvalue. Turn it into a rate.")
def eigenvalue_not_rate(H):
    return np.linalg.eigvalsh(H)[-1]


@stable_learning_rate.mistake(
    "np.linalg.eig does not sort its eigenvalues, so the first need not be the largest."
)
def first_unsorted(H):
    return 2 / np.linalg.eigvals(H)[0]


@stable_learning_rate.mistake(
    "np.linalg.eig does not sort its eigenvalues, so the last need not be the largest."
)
def last_unsorted(H):
    return 2 / np.linalg.eigvals(H)[-1]


@decayed_learning_rate.mistake("You are one update ahead. At t = 0 the rate is lr0 itself.")
def t_one_ahead(lr0, decay, t):
    return lr0 / (1 + decay * (t + 1))


@decayed_learning_rate.mistake("You are one update behind: t already counts from 0.")
def t_one_behind(lr0, decay, t):
    return lr0 / (1 + decay * (t - 1))


@decayed_learning_rate.mistake(
    "You decay the rate that was already decayed. Each rate comes straight from lr0."
)
def compounded(lr0, decay, t):
    return lr0 / math.prod(1 + decay * k for k in range(t + 1))


@decayed_learning_rate.mistake(
    "Your rate falls by the same factor at every update. Here the denominator grows linearly in t."
)
def exponential(lr0, decay, t):
    return lr0 * (1 + decay) ** -t


@decayed_learning_rate.mistake("Brackets are missing, so you divide by 1 alone.")
def brackets_missing(lr0, decay, t):
    return lr0 / 1 + decay * t


@decayed_learning_rate.mistake("You multiply where you should divide, so the rate grows.")
def grows(lr0, decay, t):
    return lr0 * (1 + decay * t)


def backtrack(f, w, g, t, shrink, wanted):
    """The first t whose decrease is at least `wanted(t)`."""
    for _ in range(300):
        if f(w) - f(w - t * g) >= wanted(t):
            break
        t *= shrink
    return t


@backtracking_line_search.mistake("The decrease that you ask for has ‖g‖, where ‖g‖² is needed.")
def norm_not_squared(f, w, g, t0, shrink, c):
    return backtrack(f, w, g, t0, shrink, lambda t: c * t * np.linalg.norm(g))


@backtracking_line_search.mistake(
    "You accept any decrease at all. It must be a share c of what the gradient promises."
)
def any_decrease(f, w, g, t0, shrink, c):
    return backtrack(f, w, g, t0, shrink, lambda t: 0)


@backtracking_line_search.mistake(
    "The last term of your condition has the wrong sign, so it lets the loss go up."
)
def increase_allowed(f, w, g, t0, shrink, c):
    return backtrack(f, w, g, t0, shrink, lambda t: -c * t * (g @ g))


@backtracking_line_search.mistake("You shrink before the first test. t0 itself is a candidate.")
def first_candidate_skipped(f, w, g, t0, shrink, c):
    return optimization.backtracking_line_search(f, w, g, t0 * shrink, shrink, c)


@backtracking_line_search.mistake("You shrink once more after the rate has passed the test.")
def one_shrink_too_many(f, w, g, t0, shrink, c):
    return optimization.backtracking_line_search(f, w, g, t0, shrink, c) * shrink


@backtracking_line_search.mistake("You shrink at most once. Carry on until the condition holds.")
def shrinks_once(f, w, g, t0, shrink, c):
    return max(optimization.backtracking_line_search(f, w, g, t0, shrink, c), t0 * shrink)


@backtracking_line_search.mistake(
    "You give up after a fixed number of trials. Only the condition should stop the search."
)
def gives_up(f, w, g, t0, shrink, c):
    return max(optimization.backtracking_line_search(f, w, g, t0, shrink, c), t0 * shrink**100)


@backtracking_line_search.mistake("You always halve the rate. Use the argument `shrink`.")
def always_halves(f, w, g, t0, shrink, c):
    return optimization.backtracking_line_search(f, w, g, t0, 0.5, c)


@backtracking_line_search.mistake("You start from 1. The first candidate is t0.")
def starts_at_one(f, w, g, t0, shrink, c):
    return optimization.backtracking_line_search(f, w, g, 1.0, shrink, c)


@backtracking_line_search.mistake("You reject a rate at which the two sides are equal. It passes.")
def equality_rejected(f, w, g, t0, shrink, c):
    return backtrack(f, w, g, t0, shrink, lambda t: np.nextafter(c * t * (g @ g), np.inf))


@backtracking_line_search.mistake("You returned the new point. Return the rate.")
def point_not_rate(f, w, g, t0, shrink, c):
    return w - optimization.backtracking_line_search(f, w, g, t0, shrink, c) * g


def descend(grad, w0, batches, rate):
    path = [w0]
    for t, batch in enumerate(batches):
        path.append(path[-1] - rate(t) * grad(path[-1], batch))
    return path


def drawn(n, batch_size, epochs, rng, split=optimization.minibatches):
    return [batch for _ in range(epochs) for batch in split(n, batch_size, rng)]


def batching_mistake(message):
    """A wrong `minibatches` is also a wrong SGD, when it is written inside it."""

    def add(split):
        def train(grad, w0, n, schedule, batch_size, epochs, rng):
            return descend(grad, w0, drawn(n, batch_size, epochs, rng, split), schedule)

        train.__name__ = split.__name__
        stochastic_gradient_descent.mistake(message)(train)
        return minibatches.mistake(message)(split)

    return add


def cut(order, size):
    return [order[start : start + size] for start in range(0, len(order), size)]


@batching_mistake("You drop the examples that do not fill a batch. Keep them, as a shorter batch.")
def short_batch_dropped(n, batch_size, rng):
    return cut(rng.permutation(n), batch_size)[: n // batch_size]


@batching_mistake(
    "One of your batches is empty. Check how many you make when batch_size divides n exactly."
)
def empty_batch(n, batch_size, rng):
    return np.split(rng.permutation(n), range(batch_size, n + 1, batch_size))


@batching_mistake(
    "An index is used more than once in one pass, as happens when batches are drawn separately, "
    "drawn with replacement, or overlap. One pass uses each example exactly once."
)
def sampled_with_replacement(n, batch_size, rng):
    return cut(rng.integers(n, size=n), batch_size)


@batching_mistake(
    "Neighbouring indices always stay together. Shuffle the indices before they are cut into "
    "batches, and use the shuffled ones."
)
def never_shuffled(n, batch_size, rng):
    return cut(np.arange(n), batch_size)


@batching_mistake(
    "You make batch_size batches; it is the size of one. np.array_split takes a number of pieces."
)
def size_taken_for_count(n, batch_size, rng):
    return np.array_split(rng.permutation(n), batch_size)


@batching_mistake("You round the number of batches down, so some are larger than batch_size.")
def count_rounded_down(n, batch_size, rng):
    return np.array_split(rng.permutation(n), max(1, n // batch_size))


@batching_mistake(
    "Your batches depend on something other than rng, such as np.random, the random module or a "
    "new generator. Draw from rng alone, so that a seed repeats a run."
)
def other_randomness(n, batch_size, rng):
    return cut(np.random.permutation(n), batch_size)


@minibatches.mistake("Your batches do not depend on rng. Draw from it, and set no seed yourself.")
def rng_ignored(n, batch_size, rng):
    return cut(np.random.default_rng(0).permutation(n), batch_size)


@minibatches.mistake("Your indices run from 1 to n. They start at 0.")
def counted_from_one(n, batch_size, rng):
    return cut(rng.permutation(n) + 1, batch_size)


@minibatches.mistake("You returned one flat array. Cut it into a list of batches.")
def not_cut(n, batch_size, rng):
    return rng.permutation(n)


@minibatches.mistake("Some indices can never share a batch. Shuffle all n of them together.")
def partly_shuffled(n, batch_size, rng):
    full = n - n % batch_size
    return cut(np.append(rng.permutation(full), np.arange(full, n)), batch_size)


@stochastic_gradient_descent.mistake(
    "Your batches do not depend on rng. Draw from it, and set no seed yourself."
)
def rng_ignored(grad, w0, n, schedule, batch_size, epochs, rng):
    return descend(grad, w0, drawn(n, batch_size, epochs, np.random.default_rng(0)), schedule)


@stochastic_gradient_descent.mistake(
    "Every epoch uses the same batches. Draw new ones from rng at the start of each."
)
def shuffled_once(grad, w0, n, schedule, batch_size, epochs, rng):
    return descend(grad, w0, drawn(n, batch_size, 1, rng) * epochs, schedule)


@stochastic_gradient_descent.mistake("You make one pass over the data, whatever `epochs` is.")
def one_epoch_only(grad, w0, n, schedule, batch_size, epochs, rng):
    return descend(grad, w0, drawn(n, batch_size, 1, rng), schedule)


@stochastic_gradient_descent.mistake(
    "You call grad once an epoch. An epoch makes one update for each of its batches."
)
def one_update_an_epoch(grad, w0, n, schedule, batch_size, epochs, rng):
    return descend(grad, w0, [rng.permutation(n)[:batch_size] for _ in range(epochs)], schedule)


@stochastic_gradient_descent.mistake("Your path has a row for each epoch, not one for each update.")
def one_row_an_epoch(grad, w0, n, schedule, batch_size, epochs, rng):
    path = descend(grad, w0, drawn(n, batch_size, epochs, rng), schedule)
    return path[:: math.ceil(n / batch_size)]


@stochastic_gradient_descent.mistake("t goes back to 0 with each epoch. It must carry on counting.")
def t_restarts(grad, w0, n, schedule, batch_size, epochs, rng):
    count = math.ceil(n / batch_size)
    return descend(grad, w0, drawn(n, batch_size, epochs, rng), lambda t: schedule(t % count))


@stochastic_gradient_descent.mistake("You give the schedule the epoch's number. t counts updates.")
def t_counts_epochs(grad, w0, n, schedule, batch_size, epochs, rng):
    count = math.ceil(n / batch_size)
    return descend(grad, w0, drawn(n, batch_size, epochs, rng), lambda t: schedule(t // count))


@stochastic_gradient_descent.mistake("Your t counts from 1. The first update uses schedule(0).")
def t_from_one(grad, w0, n, schedule, batch_size, epochs, rng):
    return descend(grad, w0, drawn(n, batch_size, epochs, rng), lambda t: schedule(t + 1))


@stochastic_gradient_descent.mistake("Every update uses schedule(0). t must rise with each one.")
def rate_never_changes(grad, w0, n, schedule, batch_size, epochs, rng):
    return descend(grad, w0, drawn(n, batch_size, epochs, rng), lambda t: schedule(0))


@stochastic_gradient_descent.mistake(
    "You divide the gradient by a number of examples. Use what grad returns, as it is."
)
def gradient_divided(grad, w0, n, schedule, batch_size, epochs, rng):
    batches = drawn(n, batch_size, epochs, rng)
    return descend(lambda w, batch: grad(w, batch) / len(batch), w0, batches, schedule)


@stochastic_gradient_descent.mistake("You call grad twice for each batch. Keep the first result.")
def grad_called_twice(grad, w0, n, schedule, batch_size, epochs, rng):
    batches = drawn(n, batch_size, epochs, rng)
    return descend(lambda w, batch: (grad(w, batch) + grad(w, batch)) / 2, w0, batches, schedule)


@stochastic_gradient_descent.mistake(UPHILL)
def uphill(grad, w0, n, schedule, batch_size, epochs, rng):
    return descend(grad, w0, drawn(n, batch_size, epochs, rng), lambda t: -schedule(t))


@stochastic_gradient_descent.mistake(AT_START)
def gradient_at_start(grad, w0, n, schedule, batch_size, epochs, rng):
    batches = drawn(n, batch_size, epochs, rng)
    return descend(lambda w, batch: grad(w0, batch), w0, batches, schedule)


@stochastic_gradient_descent.mistake(ONE_ARRAY)
def one_array_many_times(grad, w0, n, schedule, batch_size, epochs, rng):
    path = descend(grad, w0, drawn(n, batch_size, epochs, rng), schedule)
    return [path[-1]] * len(path)


def sweep(x0, blocks, sweeps, solve):
    """`solve(S, x, old)` gives block S from the newest values and those before the sweep."""
    path = [x0]
    for _ in range(sweeps):
        x = path[-1].copy()
        for S in blocks:
            x[S] = solve(S, x, path[-1])
        path.append(x)
    return path


def remainder(A, b, S, x):
    return b[S] - A[S] @ x + A[np.ix_(S, S)] @ x[S]


def exact(A, b, S, x):
    return np.linalg.solve(A[np.ix_(S, S)], remainder(A, b, S, x))


@block_coordinate_descent.mistake(
    "Each block sees the values from before the sweep. It must see the blocks just updated."
)
def stale_values(A, b, x0, blocks, sweeps):
    return sweep(x0, blocks, sweeps, lambda S, x, old: exact(A, b, S, old))


@block_coordinate_descent.mistake(
    "You divide by diagonal entries, which is exact only for a block of one. A larger block needs "
    "its whole submatrix, and A[S, S] is just the diagonal."
)
def diagonal_only(A, b, x0, blocks, sweeps):
    return sweep(x0, blocks, sweeps, lambda S, x, old: x[S] + (b[S] - A[S] @ x) / A[S, S])


@block_coordinate_descent.mistake(
    "You update a block's coordinates one after another. Minimise over all of them at once."
)
def one_coordinate_at_a_time(A, b, x0, blocks, sweeps):
    singles = np.concatenate(blocks)[:, None]
    return optimization.block_coordinate_descent(A, b, x0, singles, sweeps)


@block_coordinate_descent.mistake(
    "You found the right-hand side of the block's system, but did not solve the system."
)
def not_divided(A, b, x0, blocks, sweeps):
    return sweep(x0, blocks, sweeps, lambda S, x, old: remainder(A, b, S, x))


@block_coordinate_descent.mistake(
    "You subtract a unit step along the gradient. How far to go depends on the block's curvature."
)
def gradient_step(A, b, x0, blocks, sweeps):
    return sweep(x0, blocks, sweeps, lambda S, x, old: x[S] + b[S] - A[S] @ x)


@block_coordinate_descent.mistake(
    "You solve each block as if the other coordinates were 0. They keep their values."
)
def coupling_ignored(A, b, x0, blocks, sweeps):
    return sweep(x0, blocks, sweeps, lambda S, x, old: exact(A, b, S, 0 * x))


@block_coordinate_descent.mistake(
    "Your right-hand side includes the block's own old values, so what you store is the change in "
    "the block, and not its new value."
)
def own_term_included(A, b, x0, blocks, sweeps):
    return sweep(x0, blocks, sweeps, lambda S, x, old: exact(A, b, S, x) - x[S])


@block_coordinate_descent.mistake("b has the wrong sign: the objective subtracts bᵀx.")
def sign_of_b(A, b, x0, blocks, sweeps):
    return optimization.block_coordinate_descent(A, -b, x0, blocks, sweeps)


@block_coordinate_descent.mistake("The pull of the other coordinates enters with the wrong sign.")
def sign_of_coupling(A, b, x0, blocks, sweeps):
    return sweep(x0, blocks, sweeps, lambda S, x, old: exact(A, b, S, -x))


@block_coordinate_descent.mistake("Your path has a row for each block, not one for each sweep.")
def one_row_a_block(A, b, x0, blocks, sweeps):
    path = [x0]
    for S in blocks * sweeps:
        path.append(optimization.block_coordinate_descent(A, b, path[-1], [S], 1)[1])
    return path


@block_coordinate_descent.mistake(ONE_ARRAY)
def one_array_many_times(A, b, x0, blocks, sweeps):
    return [optimization.block_coordinate_descent(A, b, x0, blocks, sweeps)[-1]] * (sweeps + 1)


@block_coordinate_descent.mistake(
    "Every row after the first is the last iterate: you store one array again and again, and "
    "update it in place. Store a copy each time."
)
def only_the_start_copied(A, b, x0, blocks, sweeps):
    return [x0, *one_array_many_times(A, b, x0, blocks, sweeps)[1:]]
