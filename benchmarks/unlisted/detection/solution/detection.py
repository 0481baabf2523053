"""Object detection."""

import numpy as np


def to_corners(boxes, width, height):
    """Pixel boxes (x1, y1, x2, y2), clipped to the image, as a new array.

    Each given row is (centre x, centre y, w, h), in fractions of the image's width and height.
    """
    centres, sizes = boxes[:, :2], boxes[:, 2:]
    corners = np.hstack([centres - sizes / 2, centres + sizes / 2])
    return np.clip(corners, 0, 1) * [width, height, width, height]


def iou_matrix(A, B):
    """The intersection over union of each box of A (rows) with each of B, all (x1, y1, x2, y2)."""
    low = np.maximum(A[:, None, :2], B[None, :, :2])
    high = np.minimum(A[:, None, 2:], B[None, :, 2:])
    overlap = np.clip(high - low, 0, None).prod(axis=2)
    area_a = (A[:, 2:] - A[:, :2]).prod(axis=1)
    area_b = (B[:, 2:] - B[:, :2]).prod(axis=1)
    return overlap / (area_a[:, None] + area_b - overlap)


def suppress(ious, scores, threshold):
    """The list of indices kept by greedy non-maximum suppression, highest score first.

    ious[i, j] is the IoU of boxes i and j. A box goes if that with a kept box exceeds threshold.
    """
    kept = []
    for i in np.argsort(-scores):
        if all(ious[i, j] <= threshold for j in kept):
            kept.append(int(i))
    return kept


def encode(boxes, anchors):
    """The Faster R-CNN targets (tx, ty, tw, th) of each box against the anchor in the same row.

    Both are (x1, y1, x2, y2). tx and ty are the shift from the anchor's centre to the box's, in
    anchor widths and heights. tw and th are the natural logs of box size over anchor size.
    """
    box_size = boxes[:, 2:] - boxes[:, :2]
    anchor_size = anchors[:, 2:] - anchors[:, :2]
    shift = (boxes[:, :2] + box_size / 2) - (anchors[:, :2] + anchor_size / 2)
    return np.hstack([shift / anchor_size, np.log(box_size / anchor_size)])


def anchor_grid(rows, cols, stride, size, ratio):
    """One anchor (x1, y1, x2, y2) at the centre of each cell of a feature map, row by row.

    A cell is stride pixels square. An anchor has area size ** 2, and width / height = ratio.
    """
    w, h = size * np.sqrt(ratio), size / np.sqrt(ratio)
    x, y = np.meshgrid((np.arange(cols) + 0.5) * stride, (np.arange(rows) + 0.5) * stride)
    x, y = x.ravel(), y.ravel()
    return np.stack([x - w / 2, y - h / 2, x + w / 2, y + h / 2], axis=1)
