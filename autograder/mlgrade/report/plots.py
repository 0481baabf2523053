"""Draws a report's plot. matplotlib is slow to import, so only a drawing pays for it."""

import io
import itertools
import warnings

from mlgrade.model.report import Plot

# Told apart by line and marker as well as by colour.
_STYLES = (("#0072b2", "-", "o"), ("#d55e00", "--", "x"), ("#009e73", ":", "+"))
_MAX_MARKERS = 60


def png(plot: Plot) -> bytes:
    """A picture of 440 by 300 pixels, typically 10 to 30 kB."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5.5, 3.75), dpi=80, layout="constrained")
    FigureCanvasAgg(figure)
    axes = figure.add_subplot()
    lines = []
    for series, (colour, line, marker) in zip(plot.series, itertools.cycle(_STYLES)):
        marks = marker if len(series.x) <= _MAX_MARKERS else ""
        lines += axes.plot(series.x, series.y, color=colour, ls=line, marker=marks, markersize=4)
    axes.set(title=_literal(plot.title), xlabel=_literal(plot.x_label))
    axes.set(ylabel=_literal(plot.y_label))
    if lines:
        axes.legend(lines, [_literal(series.label) for series in plot.series])
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a student's values may be huge, or all alike
        figure.savefig(picture, format="png", dpi=80, metadata={"Software": None})
    return picture.getvalue()


def _literal(text: str) -> str:
    """matplotlib reads text between dollar signs as a formula."""
    return text.replace("$", r"\$")
