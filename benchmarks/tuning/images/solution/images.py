"""Image filters and features."""

import numpy as np


def median_filter(image, size):
    """The median of the size by size window about each pixel. size is odd; edges are repeated."""
    padded = np.pad(image, size // 2, mode="edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (size, size))
    return np.median(windows, axis=(2, 3))


def equalise(image, levels):
    """Each whole-number pixel v mapped to floor((levels - 1) * share of pixels at most v)."""
    counts = np.bincount(image.ravel(), minlength=levels)
    table = (levels - 1) * np.cumsum(counts) // image.size
    return table[image]


def bilinear(image, row, col):
    """The image at a real position strictly inside it, by bilinear interpolation."""
    r, c = int(row), int(col)
    down, right = row - r, col - c
    top = (1 - right) * image[r, c] + right * image[r, c + 1]
    bottom = (1 - right) * image[r + 1, c] + right * image[r + 1, c + 1]
    return float((1 - down) * top + down * bottom)


def orientation_histogram(gx, gy, bins):
    """The total gradient magnitude in equal bins of unsigned angle, from 0 to 180 degrees."""
    angle = np.arctan2(gy, gx) % np.pi
    index = (angle / np.pi * bins).astype(int)
    return np.bincount(index.ravel(), np.hypot(gx, gy).ravel(), minlength=bins)
