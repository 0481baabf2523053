"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Convolution, pooling, normalisation and attention.
"""

SLIPS = [
    {
        "question": "conv2d",
        "conceptual": False,
        "what": "The window's position is not multiplied by the stride.",
        "source": """\
import numpy as np


def conv2d(image, weights, stride):
    kh, kw = weights.shape
    oh = (image.shape[0] - kh) // stride + 1
    ow = (image.shape[1] - kw) // stride + 1
    out = np.zeros((oh, ow))
    for r in range(oh):
        for c in range(ow):
            patch = image[r:r + kh, c:c + kw]  # FAULT
            out[r, c] = np.sum(patch * weights)
    return out
""",
    },
    {
        "question": "conv2d",
        "conceptual": True,
        "what": (
            "The weights are flipped, which is true convolution rather than cross-correlation."
        ),
        "source": """\
import numpy as np


def conv2d(image, weights, stride):
    filt = np.flipud(np.fliplr(weights))  # FAULT
    m, n = filt.shape
    result = []
    for top in range(0, image.shape[0] - m + 1, stride):
        line = []
        for left in range(0, image.shape[1] - n + 1, stride):
            line.append((image[top:top + m, left:left + n] * filt).sum())
        result.append(line)
    return np.array(result)
""",
    },
    {
        "question": "conv2d",
        "conceptual": False,
        "what": ("The patch and weights are multiplied as matrices instead of element by element."),
        "source": """\
import numpy as np


def apply_filter(region, w):
    return np.dot(region, w).sum()  # FAULT

def conv2d(image, weights, stride):
    H, W = image.shape
    fh, fw = weights.shape
    full = np.empty((H - fh + 1, W - fw + 1))
    for y, x in np.ndindex(full.shape):
        full[y, x] = apply_filter(image[y:y + fh, x:x + fw], weights)
    return full[::stride, ::stride]
""",
    },
    {
        "question": "max_pool",
        "conceptual": False,
        "what": "The column loop uses the height, so the right-hand tiles stay zero.",
        "source": """\
import numpy as np


def max_pool(image, size):
    h = image.shape[0] // size
    w = image.shape[1] // size
    pooled = np.zeros((h, w))
    for i in range(h):
        for j in range(h):  # FAULT
            pooled[i][j] = image[i * size:(i + 1) * size, j * size:(j + 1) * size].max()
    return pooled
""",
    },
    {
        "question": "max_pool",
        "conceptual": True,
        "what": "Reshaping groups consecutive pixels of the rows, not square tiles.",
        "source": """\
def max_pool(image, size):
    rows, cols = image.shape
    blocks = image.reshape(-1, size * size)  # FAULT
    biggest = blocks.max(axis=1)
    return biggest.reshape(rows // size, cols // size)
""",
    },
    {
        "question": "max_pool",
        "conceptual": False,
        "what": (
            "The window's end is treated as inclusive, so its last row and column are left out."
        ),
        "source": """\
import numpy as np


def max_pool(image, size):
    out = []
    for y0 in range(0, len(image), size):
        row = []
        for x0 in range(0, len(image[0]), size):
            y1, x1 = y0 + size - 1, x0 + size - 1  # FAULT
            row.append(np.amax(image[y0:y1, x0:x1]))
        out.append(row)
    return np.array(out)
""",
    },
    {
        "question": "batch_norm",
        "conceptual": False,
        "what": "Epsilon is added outside the square root.",
        "source": """\
import numpy as np


def batch_norm(X, gamma, beta, eps):
    N = X.shape[0]
    mu = np.sum(X, axis=0) / N
    xmu = X - mu
    var = np.sum(xmu**2, axis=0) / N
    inv_std = 1.0 / (np.sqrt(var) + eps)  # FAULT
    xhat = xmu * inv_std
    return gamma * xhat + beta
""",
    },
    {
        "question": "batch_norm",
        "conceptual": True,
        "what": "Each example is normalised over its features, which is layer normalisation.",
        "source": """\
import numpy as np


def batch_norm(X, gamma, beta, eps):
    Y = np.empty_like(X)
    for i, example in enumerate(X):  # FAULT
        m = example.mean()  # FAULT
        v = example.var()  # FAULT
        Y[i] = (example - m) / np.sqrt(v + eps) * gamma + beta
    return Y
""",
    },
    {
        "question": "batch_norm",
        "conceptual": False,
        "what": "The scale and shift are applied to the input instead of the normalised values.",
        "source": """\
import numpy as np


def batch_norm(X, gamma, beta, eps):
    batch_mean = np.mean(X, axis=0)
    batch_var = np.var(X, axis=0)
    X_norm = (X - batch_mean) / np.sqrt(batch_var + eps)
    out = X * gamma + beta  # FAULT
    return out
""",
    },
    {
        "question": "causal_attention",
        "conceptual": True,
        "what": "Future scores are set to zero before the softmax, so they still get weight.",
        "source": """\
import numpy as np


def softmax(z):
    e = np.exp(z - np.max(z, axis=-1, keepdims=True))
    return e / np.sum(e, axis=-1, keepdims=True)

def causal_attention(Q, K, V):
    T, d = Q.shape
    logits = Q @ K.T / d**0.5
    mask = np.tril(np.ones((T, T)))
    attn = softmax(logits * mask)  # FAULT
    return attn @ V
""",
    },
    {
        "question": "causal_attention",
        "conceptual": False,
        "what": "The scores are scaled by the root of the sequence length, not of the key size.",
        "source": """\
import math

import numpy as np


def causal_attention(Q, K, V):
    d_k = len(K)  # FAULT
    outputs = []
    for t, q in enumerate(Q):
        s = np.array([q.dot(K[j]) for j in range(t + 1)]) / math.sqrt(d_k)
        a = np.exp(s) / np.exp(s).sum()
        outputs.append(a.dot(V[:t + 1]))
    return np.stack(outputs)
""",
    },
    {
        "question": "causal_attention",
        "conceptual": False,
        "what": "The row sums lack keepdims, so they divide the columns of the square matrix.",
        "source": """\
import numpy as np


def causal_attention(Q, K, V):
    S = np.matmul(Q, K.T) / np.sqrt(K.shape[-1])
    S[np.triu_indices(len(S), k=1)] = -1e9
    E = np.exp(S)
    W = E / E.sum(axis=1)  # FAULT
    return np.matmul(W, V)
""",
    },
]
