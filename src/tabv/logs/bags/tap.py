"""A node's end of the recording: one write a tick to a local socket, which never waits."""

import marshal
import socket
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress

from tabv.logs.bags.ticks import Tick
from tabv.messages.streams import Stream

MAX_BACKLOG_BYTES = 16 << 20  # about a minute of the controller's messages

_CLOSING_S = 2.0
_LENGTH = struct.Struct("<I")


class Tap:
    """What the recorder cannot take yet is kept. If too much is, this node's recording ends.

    So a bag may stop early, but has no holes, and whatever it holds replays exactly.
    """

    def __init__(self, address: str, node: str, warn: Callable[[str], object]) -> None:
        """With no `address`, it does nothing."""
        self.problem = ""  # why the recording ended
        self._address, self._node, self._warn = address, node, warn
        self._messages: list[tuple[str, bytes]] = []
        self._backlog, self._most_bytes = bytearray(), 0
        self._socket: socket.socket | None = None
        self._connected = False
        if address:
            self._socket = socket.socket(socket.AF_UNIX)
            self._socket.setblocking(False)

    def add(self, stream: Stream, raw: bytes) -> None:
        if self._socket:
            self._messages.append((stream.value, raw))

    def send(self, now_ns: int, busy_ns: int) -> None:
        """Ends a tick, which holds all that was added since the last."""
        if not self._socket:
            return
        frame = marshal.dumps((self._node, now_ns, busy_ns, self._messages))
        self._messages.clear()
        self._backlog += _LENGTH.pack(len(frame)) + frame
        # The first tick holds the configuration, which a long trajectory makes large.
        self._most_bytes = self._most_bytes or MAX_BACKLOG_BYTES + len(frame)
        try:
            if not self._connected:
                self._socket.connect(self._address)
                self._connected = True
            del self._backlog[: self._socket.send(self._backlog, socket.MSG_NOSIGNAL)]
        except (BlockingIOError, FileNotFoundError, ConnectionRefusedError):
            if len(self._backlog) > self._most_bytes:
                self._give_up(self._socket, "the recorder is not keeping up, or never started")
        except OSError:
            self._give_up(self._socket, "the recorder has gone")

    def close(self) -> None:
        """After the last tick, since this may wait for the recorder."""
        if self._socket:
            with self._socket, suppress(OSError):
                self._socket.settimeout(_CLOSING_S)
                self._socket.sendall(self._backlog, socket.MSG_NOSIGNAL)
        self._socket = None

    def _give_up(self, connection: socket.socket, problem: str) -> None:
        connection.close()
        self.problem, self._socket, self._backlog = problem, None, bytearray()
        self._warn(f"{problem}: going on without recording")


def take_ticks(received: bytearray) -> Iterator[Tick]:
    """Removes the whole ticks from the start of what a tap has sent."""
    while len(received) >= _LENGTH.size:
        end = _LENGTH.size + _LENGTH.unpack_from(received)[0]
        if len(received) < end:
            return
        node, now_ns, busy_ns, messages = marshal.loads(received[_LENGTH.size : end])
        del received[:end]
        yield Tick(node, now_ns, busy_ns, [(Stream(name), raw) for name, raw in messages])
