"""A plain, loop-based correct submission (model-written)."""

import math

import numpy as np


def dot(a, b):
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


def length(a):
    return math.sqrt(dot(a, a))


def hessian_vector_product(grad, w, v):
    eps = 1e-6
    return (grad(w + eps * v) - grad(w)) / eps


def quadratic_objective(H, v, x):
    return 0.5 * dot(x, [dot(row, x) for row in H]) - dot(v, x)


def quadratic_gradient(H, v, x):
    return np.array([(dot(H[j], x) + dot(H[:, j], x)) / 2 - v[j] for j in range(len(x))])


def inverse_hvp_gradient_descent(hvp, v, lr, steps):
    x = np.zeros(len(v))
    for _ in range(steps):
        x -= lr * (hvp(x) - v)
    return x


def conjugate_gradient(hvp, v, max_iter, tol):
    x = np.zeros(len(v))
    r = v - hvp(x)
    p = r.copy()
    k = 0
    while k < max_iter and length(r) > tol * length(v):
        Hp = hvp(p)
        old = dot(r, r)
        alpha = old / dot(p, Hp)
        x += alpha * p
        r -= alpha * Hp
        p = r + dot(r, r) / old * p
        k += 1
    return x


def largest_eigenvalue(hvp, d, steps, rng):
    u = np.array([rng.normal() for _ in range(d)])
    for _ in range(steps):
        u = hvp(u)
        u = u / length(u)
    return dot(u, hvp(u))


def newton_cg(grad, hvp_at, w0, steps):
    w = w0
    path = [w]
    for _ in range(steps):
        w = w - conjugate_gradient(lambda u, w=w: hvp_at(w, u), grad(w), max_iter=1000, tol=1e-8)
        path.append(w)
    return np.array(path)
