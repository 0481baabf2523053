"""A report's plot as a small inline drawing."""

import itertools
import math
from collections.abc import Callable
from html import escape

from mlgrade.model.report import Plot

_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 400, 30, 196
# Told apart by line as well as by colour.
_STYLES = (("#0072b2", "none"), ("#d55e00", "6 4"), ("#009e73", "2 3"))
_MAX_MARKERS = 60


def svg(plot: Plot) -> str:
    series = [
        (s.label, [p for p in zip(s.x, s.y, strict=False) if abs(p[0]) + abs(p[1]) < 1e300])
        for s in plot.series
    ]
    points = [point for _, own in series for point in own]
    if not points:
        return ""
    across, x_ticks = _axis([x for x, _ in points], _LEFT, _RIGHT)
    up, y_ticks = _axis([y for _, y in points], _BOTTOM, _TOP)
    parts = [f'<path d="M{_LEFT} {_TOP}V{_BOTTOM}H{_RIGHT}" fill="none" stroke="#8a93a3"/>']
    parts += [_text(across(x), _BOTTOM + 15, f"{x:.4g}", "middle") for x in x_ticks]
    parts += [_text(_LEFT - 6, up(y) + 4, f"{y:.4g}", "end") for y in y_ticks]
    parts.append(_text((_LEFT + _RIGHT) / 2, _BOTTOM + 32, plot.x_label, "middle"))
    parts.append(_text(4, 14, plot.y_label, "start"))
    for number, ((label, own), (colour, dashes)) in enumerate(
        zip(series, itertools.cycle(_STYLES))
    ):
        line = f'fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"'
        places = [(f"{across(x):.1f}", f"{up(y):.1f}") for x, y in own]
        parts.append(f'<polyline points="{" ".join(map(",".join, places))}" {line}/>')
        if len(places) <= _MAX_MARKERS:
            parts += [f'<circle cx="{x}" cy="{y}" r="2.5" fill="{colour}"/>' for x, y in places]
        left = _RIGHT - 86 * (len(series) - number)
        parts += [f'<path d="M{left} 10h18" {line}/>', _text(left + 23, 14, label, "start")]
    return (
        f'<svg viewBox="0 0 424 236" width="424" role="img" aria-label="{escape(plot.title)}" '
        f'font-size="11" fill="currentColor">{"".join(parts)}</svg>'
    )


def _axis(
    values: list[float], start: float, end: float
) -> tuple[Callable[[float], float], list[float]]:
    """From a value to its place, and a few round values to label."""
    low, high = min(values), max(values)
    if high - low <= max(1e-3 * abs(high), 1e-300):  # the labels could not tell them apart
        margin = max(0.1 * abs(high), 1e-300) if high else 1.0
        low, high = low - margin, high + margin
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(power * n for n in (1, 2, 5, 10, 20) if (high - low) / (power * n) <= 5)
    ticks = [step * n for n in range(math.ceil(low / step), math.floor(high / step) + 1)]
    return lambda value: start + (value - low) / (high - low) * (end - start), ticks


def _text(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(text)}</text>'
