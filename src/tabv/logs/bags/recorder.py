"""The recorder's process: it takes the nodes' ticks from a local socket, and writes the bag.

It is no ROS node. A subscriber would miss messages, and could not know which tick read which.
"""

import signal
import socket
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tabv.logs.bags.tap import take_ticks
from tabv.logs.bags.ticks import Tick
from tabv.messages.table import FLIGHT_NODES

_POLL_S = 0.05  # a reader that waited on the socket would cost the nodes a wake-up each tick
_READ_BYTES = 4 << 20


def command(out: Path) -> tuple[str, list[str]]:
    """A socket's address, in a folder that only this user can enter, and a recorder for it."""
    address = str(Path(tempfile.mkdtemp(prefix="tabv-")) / "recorder")
    return address, [sys.executable, "-m", "tabv.logs.bags.recorder", address, str(out)]


def _batches(listener: socket.socket) -> Iterator[list[Tick]]:
    """Until every node has gone. Ctrl-C alone does not end it: there may be a landing to record."""
    asked = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: asked.append(True))
    taps: dict[socket.socket, bytearray] = {}
    expected = len(FLIGHT_NODES)
    while True:
        last = bool(asked) or expected <= 0
        with suppress(BlockingIOError):
            while True:
                taps[listener.accept()[0]] = bytearray()
                expected -= 1
        if last and not taps:
            return
        ticks: list[Tick] = []
        for tap, received in list(taps.items()):
            with suppress(BlockingIOError):
                if data := tap.recv(_READ_BYTES, socket.MSG_DONTWAIT):
                    received += data
                    ticks += take_ticks(received)
                else:
                    del taps[tap]
                    tap.close()
        yield ticks
        time.sleep(_POLL_S)


def _record(listener: socket.socket, out: Path) -> bool:
    from tabv.logs.bags.writer import BagWriter  # whoever only starts a recorder needs none of it

    with BagWriter(out, durable=True) as bag:
        for ticks in _batches(listener):
            for tick in ticks:
                bag.write(tick)
            bag.flush_if_due()
            if bag.failed:
                break
    if not bag.failed and bag.path.is_dir():
        print(f"bag: {bag.path}")
    return not bag.failed


def main() -> int:
    address, out = map(Path, sys.argv[1:])
    try:
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(address))
            listener.listen()
            listener.setblocking(False)
            return 0 if _record(listener, out) else 1
    except (OSError, ModuleNotFoundError) as error:
        print(f"{out}: no bag is being recorded: {error}", file=sys.stderr)
        return 1
    finally:
        with suppress(OSError):
            address.unlink(missing_ok=True)
            address.parent.rmdir()


if __name__ == "__main__":
    sys.exit(main())
