"""Keeps what student code draws with matplotlib, in a worker that earns no points."""

import contextlib
import io
from collections.abc import Callable
from typing import Any

MOST = 12  # from the top-level code, or from one call
_PIXELS = 900  # along the longer side
_drawn: list[tuple[str, bytes]] = []  # each with the cell that drew it, if one did
_cell = ""


def watch() -> None:
    """From now on, keep a figure whenever it is shown, saved, cleared or closed."""
    import matplotlib.pyplot as plt
    from matplotlib.figure import Figure

    save, close = Figure.savefig, plt.close

    def keep(figure: Any) -> None:
        if getattr(figure, "axes", None) and len(_drawn) <= MOST:
            with contextlib.suppress(Exception):  # it may hold text that cannot be typeset
                dpi = min(100, _PIXELS / max(figure.get_size_inches()))
                save(figure, picture := io.BytesIO(), format="png", dpi=dpi)
                if all(picture.getvalue() != data for _, data in _drawn):
                    _drawn.append((_cell, picture.getvalue()))

    def show(*args: Any, **kwargs: Any) -> None:
        for number in plt.get_fignums():
            keep(plt.figure(number))
        close("all")

    def keeping(action: Callable[..., Any]) -> Callable[..., Any]:
        def method(figure: Any, *args: Any, **kwargs: Any) -> Any:
            keep(figure)
            return action(figure, *args, **kwargs)

        return method

    def closing(target: Any = None) -> None:
        if target == "all":
            show()
        elif isinstance(target, Figure) or (plt.get_fignums() and target is None):
            keep(target or plt.gcf())
        close(target)

    vars(plt).update(show=show, close=closing)
    for name in ("savefig", "clear"):
        setattr(Figure, name, keeping(getattr(Figure, name)))


def enter(cell: str) -> None:
    """The code that runs next is in this cell. As in Jupyter, the last cell's figures end."""
    import matplotlib.pyplot as plt

    global _cell
    if cell != _cell:
        plt.show()
        _cell = cell


def collect(_: object) -> list[tuple[str, bytes]]:
    """The figures since the last time. Those still open are finished first."""
    import matplotlib.pyplot as plt

    plt.show()
    drawn, _drawn[:] = list(_drawn), []
    return drawn
