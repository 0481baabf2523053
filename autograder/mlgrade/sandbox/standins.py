"""Harmless stand-ins for what only Colab and Jupyter provide."""

from collections.abc import Iterator

PACKAGES = ("google.colab", "IPython")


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


def notebook_builtins() -> dict[str, object]:
    return {"get_ipython": Nothing(), "display": lambda *args, **kwargs: None}
