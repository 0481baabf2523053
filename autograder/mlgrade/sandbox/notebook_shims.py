"""Harmless stand-ins for Colab, Jupyter, progress bars and debuggers."""

from collections.abc import Iterable, Iterator
from typing import Any

PACKAGES = ("google.colab", "IPython", "tqdm")
DEBUGGERS = ("pdb", "ipdb")


class Nothing:
    """Has every attribute, and does nothing when called."""

    def __getattr__(self, name: str) -> "Nothing":
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *args: object, **kwargs: object) -> "Nothing":
        return self

    def __iter__(self) -> Iterator[object]:
        return iter(())


class _Progress(Nothing):
    """A progress bar that shows nothing."""

    def __init__(self, iterable: Iterable[object] = (), *args: object, **kwargs: object) -> None:
        self._iterable = iterable

    def __iter__(self) -> Iterator[object]:
        return iter(self._iterable)

    def __enter__(self) -> "_Progress":
        return self

    def __exit__(self, *error: object) -> None:
        pass

    @staticmethod
    def write(text: object, *args: object, **kwargs: object) -> None:
        print(text)


def module(name: str) -> Any:
    """What an import of one of these packages gives."""
    names: dict[str, object] = {}
    if name.partition(".")[0] == "tqdm":
        names = dict.fromkeys(("tqdm", "tqdm_notebook"), _Progress)
        names |= dict.fromkeys(("trange", "tnrange"), lambda *ends, **_: _Progress(range(*ends)))
    nothing = Nothing()
    vars(nothing).update(names, __all__=tuple(names))
    return nothing


def notebook_builtins() -> dict[str, object]:
    return {"get_ipython": Nothing(), "display": lambda *args, **kwargs: None}
