"""Framed messages between the grader and a worker. Either side may ask while it is being asked."""

import os
from collections.abc import Callable

from mlgrade.values.wire import MAX_BYTES, MAX_TREE, WireError

ASK, REPLY = b"?", b"!"


def _frame(kind: bytes, payload: bytes) -> bytes:
    return kind + len(payload).to_bytes(4, "big") + payload


class Channel:
    """One end of a connection, given by its descriptors."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self._incoming = open(incoming, "rb", closefd=False)  # noqa: SIM115
        self._outgoing = outgoing

    def ask(self, request: bytes, answer: Callable[[bytes], bytes]) -> bytes:
        """Send a request, and `answer` the other side's until the reply comes."""
        self.post([request])
        return self.serve(answer)

    def post(self, requests: list[bytes]) -> None:
        """Send requests without waiting. Each reply then takes one `serve`."""
        self._send(b"".join(_frame(ASK, request) for request in requests))

    def serve(self, answer: Callable[[bytes], bytes]) -> bytes:
        """Answer requests until a reply comes. Raises EOFError when the other side has gone."""
        while True:
            header = self._read(5)
            size = int.from_bytes(header[1:], "big")
            if header[:1] not in (ASK, REPLY) or size > MAX_BYTES + MAX_TREE + 4:
                raise WireError("the stream holds something other than a message")
            if header[:1] == REPLY:
                return self._read(size)
            self._send(_frame(REPLY, answer(self._read(size))))

    def _send(self, frames: bytes) -> None:
        data = memoryview(frames)
        try:
            while data:
                data = data[os.write(self._outgoing, data) :]
        except OSError:
            raise EOFError from None

    def _read(self, size: int) -> bytes:
        try:
            data = self._incoming.read(size)
        except OSError:
            raise EOFError from None
        if len(data) < size:
            raise EOFError
        return data
