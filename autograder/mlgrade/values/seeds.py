"""torch's global generator, for a process that may never have imported torch."""

import contextlib
import sys
import zlib
from collections.abc import Iterator


@contextlib.contextmanager
def torch_seeded(seed: int | None) -> Iterator[None]:
    """Seed the generator, and afterwards put it back as it was."""
    if seed is None or "torch" not in sys.modules:
        yield
        return
    before = torch_state()
    sys.modules["torch"].default_generator.manual_seed(seed % 2**63)
    try:
        yield
    finally:
        set_torch_state(before)


def torch_state() -> bytes:
    """The generator's state, which every draw changes. Empty without torch."""
    torch = sys.modules.get("torch")
    return torch.get_rng_state().numpy().tobytes() if torch else b""


def set_torch_state(state: bytes) -> None:
    """Make the next draws those that follow `state`."""
    if state and (torch := sys.modules.get("torch")):
        torch.set_rng_state(torch.frombuffer(bytearray(state), dtype=torch.uint8))


def move_on_from(state: bytes) -> None:
    """Go to another state, which depends on this one alone."""
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(zlib.crc32(state))
