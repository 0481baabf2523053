"""Wrong solutions, model-written and model-labelled without sight of the diagnosis.

Topic: Object detection.
"""

SLIPS = [
    {
        "question": "to_corners",
        "conceptual": False,
        "what": "The far corner is computed from a centre that has already been overwritten.",
        "source": """\
def to_corners(boxes, width, height):
    b = boxes.copy()
    b[:, 0] = b[:, 0] - b[:, 2] / 2
    b[:, 1] = b[:, 1] - b[:, 3] / 2
    b[:, 2] = b[:, 0] + b[:, 2] / 2  # FAULT
    b[:, 3] = b[:, 1] + b[:, 3] / 2  # FAULT
    b = b.clip(0, 1)
    b[:, 0::2] *= width
    b[:, 1::2] *= height
    return b
""",
    },
    {
        "question": "to_corners",
        "conceptual": False,
        "what": "The bottom edge is clipped to the width.",
        "source": """\
import numpy as np


def to_corners(boxes, width, height):
    converted = []
    for cx, cy, w, h in boxes:
        left = max(0, (cx - w / 2) * width)
        top = max(0, (cy - h / 2) * height)
        right = min(width, (cx + w / 2) * width)
        bottom = min(width, (cy + h / 2) * height)  # FAULT
        converted.append([left, top, right, bottom])
    return np.array(converted)
""",
    },
    {
        "question": "to_corners",
        "conceptual": False,
        "what": "The coordinates are stacked as rows instead of columns.",
        "source": """\
import numpy as np


def to_corners(boxes, width, height):
    xc, yc, bw, bh = boxes.T
    x1 = np.clip(width * (xc - 0.5 * bw), 0, width)
    x2 = np.clip(width * (xc + 0.5 * bw), 0, width)
    y1 = np.clip(height * (yc - 0.5 * bh), 0, height)
    y2 = np.clip(height * (yc + 0.5 * bh), 0, height)
    return np.stack((x1, y1, x2, y2))  # FAULT
""",
    },
    {
        "question": "iou_matrix",
        "conceptual": True,
        "what": "The union is taken to be the sum of the two areas.",
        "source": """\
import numpy as np


def area(box):
    return (box[2] - box[0]) * (box[3] - box[1])


def iou_matrix(A, B):
    M = np.zeros((len(A), len(B)))
    for i, a in enumerate(A):
        for j, b in enumerate(B):
            dx = min(a[2], b[2]) - max(a[0], b[0])
            dy = min(a[3], b[3]) - max(a[1], b[1])
            if dx > 0 and dy > 0:
                union = area(a) + area(b)  # FAULT
                M[i, j] = dx * dy / union
    return M
""",
    },
    {
        "question": "iou_matrix",
        "conceptual": False,
        "what": (
            "The product is clamped instead of each side, so two negative sides make an overlap."
        ),
        "source": """\
import numpy as np


def iou_matrix(A, B):
    ax1, ay1, ax2, ay2 = np.split(A, 4, axis=1)
    bx1, by1, bx2, by2 = B.T
    iw = np.minimum(ax2, bx2) - np.maximum(ax1, bx1)
    ih = np.minimum(ay2, by2) - np.maximum(ay1, by1)
    inter = np.maximum(iw * ih, 0)  # FAULT
    both = (ax2 - ax1) * (ay2 - ay1) + (bx2 - bx1) * (by2 - by1)
    return inter / (both - inter)
""",
    },
    {
        "question": "iou_matrix",
        "conceptual": False,
        "what": "The intersection's lower edge takes the maximum instead of the minimum.",
        "source": """\
import numpy as np


def iou_matrix(A, B):
    areas = (B[:, 2] - B[:, 0]) * (B[:, 3] - B[:, 1])
    table = []
    for box in A:
        xx1 = np.maximum(box[0], B[:, 0])
        yy1 = np.maximum(box[1], B[:, 1])
        xx2 = np.minimum(box[2], B[:, 2])
        yy2 = np.maximum(box[3], B[:, 3])  # FAULT
        common = (xx2 - xx1).clip(min=0) * (yy2 - yy1).clip(min=0)
        own = (box[2] - box[0]) * (box[3] - box[1])
        table.append(common / (own + areas - common))
    return np.vstack(table)
""",
    },
    {
        "question": "suppress",
        "conceptual": True,
        "what": "Boxes that were themselves suppressed still suppress others.",
        "source": """\
import numpy as np


def suppress(ious, scores, threshold):
    ranking = list(np.argsort(scores)[::-1])
    dead = set()
    for pos, a in enumerate(ranking):  # FAULT
        for b in ranking[pos + 1 :]:
            if ious[a][b] > threshold:  # FAULT
                dead.add(b)
    return [int(a) for a in ranking if a not in dead]
""",
    },
    {
        "question": "suppress",
        "conceptual": False,
        "what": "Boxes are removed from the list while it is being looped over.",
        "source": """\
def suppress(ious, scores, threshold):
    todo = sorted(range(len(scores)), key=lambda n: scores[n], reverse=True)
    picks = []
    while todo:
        best = todo.pop(0)
        picks.append(best)
        for other in todo:  # FAULT
            if ious[best, other] > threshold:
                todo.remove(other)
    return picks
""",
    },
    {
        "question": "suppress",
        "conceptual": False,
        "what": "Positions within the tail are used to index the whole order.",
        "source": """\
import numpy as np


def suppress(ious, scores, threshold):
    order = scores.argsort()[::-1]
    keep = []
    while order.size > 0:
        top = order[0]
        keep.append(int(top))
        ovr = ious[top, order[1:]]
        inds = np.where(ovr <= threshold)[0]
        order = order[inds]  # FAULT
    return keep
""",
    },
    {
        "question": "encode",
        "conceptual": True,
        "what": "The first two coordinates are treated as the centre, though they are a corner.",
        "source": """\
import numpy as np


def encode(boxes, anchors):
    T = np.zeros((len(boxes), 4))
    for n in range(len(boxes)):
        g, a = boxes[n], anchors[n]
        gw, gh = g[2] - g[0], g[3] - g[1]
        aw, ah = a[2] - a[0], a[3] - a[1]
        T[n, 0] = (g[0] - a[0]) / aw  # FAULT
        T[n, 1] = (g[1] - a[1]) / ah  # FAULT
        T[n, 2] = np.log(gw / aw)
        T[n, 3] = np.log(gh / ah)
    return T
""",
    },
    {
        "question": "encode",
        "conceptual": False,
        "what": "The centre is half the difference of the corners instead of half their sum.",
        "source": """\
import numpy as np


def describe(b):
    w = b[:, 2] - b[:, 0]
    h = b[:, 3] - b[:, 1]
    mid = (b[:, 2:] - b[:, :2]) / 2  # FAULT
    return mid[:, 0], mid[:, 1], w, h


def encode(boxes, anchors):
    x, y, w, h = describe(boxes)
    xa, ya, wa, ha = describe(anchors)
    return np.column_stack([(x - xa) / wa, (y - ya) / ha, np.log(w / wa), np.log(h / ha)])
""",
    },
    {
        "question": "encode",
        "conceptual": False,
        "what": "A ratio of logs stands in for the log of a ratio.",
        "source": """\
import numpy as np


def encode(boxes, anchors):
    gt = boxes.reshape(-1, 2, 2)
    prior = anchors.reshape(-1, 2, 2)
    gt_wh = gt[:, 1] - gt[:, 0]
    prior_wh = prior[:, 1] - prior[:, 0]
    t_xy = (gt.mean(axis=1) - prior.mean(axis=1)) / prior_wh
    t_wh = np.log(gt_wh) / np.log(prior_wh)  # FAULT
    return np.concatenate((t_xy, t_wh), axis=1)
""",
    },
    {
        "question": "anchor_grid",
        "conceptual": True,
        "what": "The ratio stretches the width alone, so the area is not preserved.",
        "source": """\
import numpy as np


def anchor_grid(rows, cols, stride, size, ratio):
    height = size  # FAULT
    width = ratio * height
    anchors = []
    for r in range(rows):
        for c in range(cols):
            px = c * stride + stride / 2
            py = r * stride + stride / 2
            anchors.append((px - width / 2, py - height / 2, px + width / 2, py + height / 2))
    return np.array(anchors)
""",
    },
    {
        "question": "anchor_grid",
        "conceptual": True,
        "what": "The row index is taken for x and the column index for y.",
        "source": """\
import numpy as np


def anchor_grid(rows, cols, stride, size, ratio):
    half_h = np.sqrt(size**2 / ratio) / 2
    half_w = half_h * ratio
    base = np.array([-half_w, -half_h, half_w, half_h])
    grid = np.zeros((rows, cols, 4))
    for i, j in np.ndindex(rows, cols):
        x = stride * (i + 0.5)  # FAULT
        y = stride * (j + 0.5)  # FAULT
        grid[i, j] = base + np.array([x, y, x, y])
    return grid.reshape(-1, 4)
""",
    },
    {
        "question": "anchor_grid",
        "conceptual": False,
        "what": "The cell's row is found by dividing by the number of rows.",
        "source": """\
import numpy as np


def anchor_grid(rows, cols, stride, size, ratio):
    cell = np.arange(rows * cols)
    gx = cell % cols
    gy = cell // rows  # FAULT
    ctr = (np.column_stack((gx, gy)) + 0.5) * stride
    wh = size * np.array([ratio**0.5, ratio**-0.5])
    return np.concatenate([ctr - wh / 2, ctr + wh / 2], axis=1)
""",
    },
]
