"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Image filters and features.
"""

SLIPS = [
    {
        "question": "median_filter",
        "conceptual": False,
        "what": "It pads with zeros.",
        "source": """\
import numpy as np


def median_filter(image, size):
    h, w = image.shape
    big = np.pad(image, (size - 1) // 2)  # FAULT
    result = np.zeros((h, w))
    for y in range(h):
        for x in range(w):
            result[y, x] = np.median(big[y : y + size, x : x + size])
    return result
""",
    },
    {
        "question": "median_filter",
        "conceptual": False,
        "what": "The offsets stop one short.",
        "source": """\
import numpy as np


def median_filter(image, size):
    H, W = image.shape
    rad = size // 2
    offsets = np.arange(-rad, rad)  # FAULT
    out = np.empty_like(image)
    for i, j in np.ndindex(H, W):
        rows = np.clip(i + offsets, 0, H - 1)
        cols = np.clip(j + offsets, 0, W - 1)
        out[i, j] = np.median(image[np.ix_(rows, cols)])
    return out
""",
    },
    {
        "question": "median_filter",
        "conceptual": True,
        "what": "It treats the median as separable, like a Gaussian blur.",
        "source": """\
import numpy as np


def median_filter(image, size):
    p = np.pad(image, size // 2, "edge")
    h, w = image.shape
    across = np.median([p[:, d : d + w] for d in range(size)], axis=0)  # FAULT
    both = np.median([across[d : d + h] for d in range(size)], axis=0)  # FAULT
    return both
""",
    },
    {
        "question": "median_filter",
        "conceptual": False,
        "what": "It takes the element after the middle one.",
        "source": """\
import numpy as np


def median_filter(image, size):
    framed = np.pad(image, size // 2, mode="edge")
    filtered = image.copy()
    mid = (size * size + 1) // 2  # FAULT
    for r in range(image.shape[0]):
        for c in range(image.shape[1]):
            patch = sorted(framed[r : r + size, c : c + size].flatten())
            filtered[r][c] = patch[mid]
    return filtered
""",
    },
    {
        "question": "equalise",
        "conceptual": True,
        "what": "It stretches the contrast linearly, without the histogram.",
        "source": """\
import numpy as np


def equalise(image, levels):
    darkest = image.min()
    brightest = image.max()
    share = (image - darkest) / (brightest - darkest)  # FAULT
    return np.floor(share * (levels - 1)).astype(int)
""",
    },
    {
        "question": "equalise",
        "conceptual": False,
        "what": "It divides by the number of rows, not of pixels.",
        "source": """\
import numpy as np


def equalise(image, levels):
    hist = np.zeros(levels)
    for v in image.flat:
        hist[v] += 1
    cdf = hist.cumsum() / len(image)  # FAULT
    lut = np.floor(cdf * (levels - 1))
    return lut[image].astype(int)
""",
    },
    {
        "question": "equalise",
        "conceptual": False,
        "what": "Pixels that were already remapped are remapped again.",
        "source": """\
import numpy as np


def equalise(image, levels):
    eq = image.copy()
    for v in range(levels):
        frac = np.mean(image <= v)
        eq[eq == v] = int(frac * (levels - 1))  # FAULT
    return eq
""",
    },
    {
        "question": "equalise",
        "conceptual": False,
        "what": "The histogram's bins span the data, not the grey levels.",
        "source": """\
import numpy as np


def equalise(image, levels):
    hist, _ = np.histogram(image, bins=levels)  # FAULT
    running = np.cumsum(hist)
    mapping = (running * (levels - 1)) // running[-1]
    return mapping[image]
""",
    },
    {
        "question": "bilinear",
        "conceptual": False,
        "what": "The two mixed corners have each other's weights.",
        "source": """\
import math


def bilinear(image, row, col):
    i, j = math.floor(row), math.floor(col)
    a = row - i
    b = col - j
    value = (1 - a) * (1 - b) * image[i, j]
    value += a * (1 - b) * image[i, j + 1]  # FAULT
    value += (1 - a) * b * image[i + 1, j]  # FAULT
    value += a * b * image[i + 1, j + 1]
    return value
""",
    },
    {
        "question": "bilinear",
        "conceptual": True,
        "what": "It weights the corners by inverse distance.",
        "source": """\
import numpy as np


def bilinear(image, row, col):
    total = norm = 0.0
    for r in (int(row), int(row) + 1):
        for c in (int(col), int(col) + 1):
            weight = 1 / np.hypot(row - r, col - c)  # FAULT
            total += weight * image[r, c]
            norm += weight
    return total / norm
""",
    },
    {
        "question": "bilinear",
        "conceptual": False,
        "what": "It rounds to find the top left corner.",
        "source": """\
def lerp(p, q, t):
    return p + t * (q - p)


def bilinear(image, row, col):
    y0, x0 = round(row), round(col)  # FAULT
    upper = lerp(image[y0, x0], image[y0, x0 + 1], col - x0)
    lower = lerp(image[y0 + 1, x0], image[y0 + 1, x0 + 1], col - x0)
    return lerp(upper, lower, row - y0)
""",
    },
    {
        "question": "orientation_histogram",
        "conceptual": False,
        "what": "The arguments of arctan2 are swapped.",
        "source": """\
import numpy as np


def orientation_histogram(gx, gy, bins):
    mag = np.sqrt(gx**2 + gy**2)
    theta = np.degrees(np.arctan2(gx, gy))  # FAULT
    theta[theta < 0] += 180
    hist, _ = np.histogram(theta, bins=bins, range=(0, 180), weights=mag)
    return hist
""",
    },
    {
        "question": "orientation_histogram",
        "conceptual": False,
        "what": "Adding through repeated indices keeps only one vote for each bin.",
        "source": """\
import numpy as np


def orientation_histogram(gx, gy, bins):
    strength = np.hypot(gx, gy).flatten()
    deg = np.rad2deg(np.arctan2(gy, gx)).flatten() % 180
    which = (deg // (180 / bins)).astype(int)
    votes = np.zeros(bins)
    votes[which] += strength  # FAULT
    return votes
""",
    },
    {
        "question": "orientation_histogram",
        "conceptual": True,
        "what": "It takes an unsigned angle to be the angle's absolute value.",
        "source": """\
import math

import numpy as np


def orientation_histogram(gx, gy, bins):
    width = math.pi / bins
    h = [0.0] * bins
    for dx, dy in zip(gx.ravel(), gy.ravel(), strict=True):
        phi = abs(math.atan2(dy, dx))  # FAULT
        h[int(phi / width)] += math.sqrt(dx * dx + dy * dy)
    return np.array(h)
""",
    },
    {
        "question": "orientation_histogram",
        "conceptual": True,
        "what": "It counts pixels, as an ordinary histogram does.",
        "source": """\
import numpy as np


def orientation_histogram(gx, gy, bins):
    angles = np.mod(np.arctan2(gy, gx), np.pi)
    edges = np.linspace(0, np.pi, bins + 1)
    feature = np.zeros(bins)
    for b in range(bins):
        inside = (angles >= edges[b]) & (angles < edges[b + 1])
        feature[b] = inside.sum()  # FAULT
    return feature
""",
    },
]
