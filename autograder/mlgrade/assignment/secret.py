"""The course secret, from which hidden inputs are drawn."""

import hashlib
import os
import re
from pathlib import Path

from mlgrade.errors import StaffError
from mlgrade.text import decode

SECRET_FILE = Path(".mlgrade", "secret")


def find_secret(*starts: Path) -> Path | None:
    """The file that MLGRADE_SECRET_FILE names, else the nearest one at or above each start."""
    if chosen := os.environ.get("MLGRADE_SECRET_FILE"):
        return Path(chosen)
    folders = (folder for start in starts for folder in (start, *start.parents))
    return next((f / SECRET_FILE for f in folders if os.path.lexists(f / SECRET_FILE)), None)


def read_secret(path: Path) -> str:
    try:
        secret = decode(path.read_bytes()).strip()
    except OSError as error:
        raise StaffError(f"Cannot read the course secret {path}: {error.strerror}.") from None
    if not re.fullmatch(r"[0-9a-f]{32,}", secret):
        raise StaffError(f"The course secret {path} is damaged; restore it from a built zip.")
    return secret


def create_secret(folder: Path) -> Path:
    """Make a secret under `folder`, readable by its owner alone and ignored by git."""
    path = folder / SECRET_FILE
    try:
        path.parent.mkdir(exist_ok=True)
        (path.parent / ".gitignore").write_text("*\n", encoding="ascii")
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(os.urandom(32).hex().encode() + b"\n")
    except OSError as error:
        raise StaffError(f"Cannot create the course secret {path}: {error.strerror}.") from None
    return path


def fingerprint(secret: str | None) -> str:
    return hashlib.sha256(f"fingerprint {secret}".encode()).hexdigest()[:12] if secret else "none"


def seed(*parts: str) -> int:
    return int.from_bytes(hashlib.sha256("\0".join(parts).encode()).digest(), "big")
