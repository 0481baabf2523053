from support.handin import run

__all__ = ["run"]
