"""The ticks of a bag that we recorded, each with its messages."""

import struct
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from tabv.logs.bags.configuration import read_configuration
from tabv.logs.bags.storage import Bag
from tabv.logs.bags.ticks import TICK_TOPICS, Messages, Places, Tick, read_tick
from tabv.messages.streams import DEFAULT_TOPICS, Stream
from tabv.onboard.errors import InputError

_WINDOW = 4096  # messages of each stream: more than the writer remembers
_LOOK_AHEAD = 400  # ticks of one node
_NODES = {topic: node for node, topic in TICK_TOPICS.items()}


def read_ticks(bag: Bag) -> Iterator[Tick]:
    """Each node's in its own order. The recorder takes them in batches, so they are merged here."""
    streams = {DEFAULT_TOPICS[stream]: stream for stream in (Stream.CONFIGURATION, Stream.CALL)}
    recent, seen = _Recent(), set()
    queues: dict[str, deque[tuple[Tick, Places]]] = {node: deque() for node in TICK_TOPICS}

    def earliest() -> Tick:
        queue = min(filter(None, queues.values()), key=lambda queue: queue[0][0].began_ns)
        tick, places = queue.popleft()
        # In a bag that was sorted by time, a message can follow a tick that read it.
        messages = tick.messages or recent.find(places)
        if messages is None or not (tick.node in seen or Stream.CONFIGURATION in dict(messages)):
            raise InputError(
                f"{bag.path}: the {tick.node}'s tick at {tick.now_s:.3f} s needs a message that "
                "the bag lacks; give `tabv replay` --mission and --start to use the sensors alone"
            )
        seen.add(tick.node)
        return tick._replace(messages=messages)

    for topic, _, raw in bag.entries(lambda _: True):
        if node := _NODES.get(topic.name):
            tick, places = read_tick(node, raw)
            queues[node].append((tick._replace(messages=recent.find(places) or []), places))
            while len(queues[node]) > _LOOK_AHEAD:
                yield earliest()
        elif stream := streams.get(topic.name):
            recent.add(stream, raw)
            if stream is Stream.CONFIGURATION:
                streams |= _streams(bag, raw)
    while any(queues.values()):
        yield earliest()
    if not seen:
        raise InputError(
            f"{bag.path}: it was not recorded by tabv, or holds no tick; for a bag of sensor "
            "topics, use `tabv replay BAG --mission FILE --start SECONDS`"
        )


@contextmanager
def decoding(bag: Bag) -> Iterator[None]:
    """For code that reads the nodes' own messages, which only an edited bag can have spoilt."""
    try:
        yield
    except (ValueError, LookupError, struct.error) as error:
        raise InputError(f"{bag.path}: a message is not as tabv wrote it: {error}") from error


def _streams(bag: Bag, configuration: bytes) -> dict[str, Stream]:
    try:
        return {topic: stream for stream, topic in read_configuration(configuration).topics.items()}
    except InputError as error:
        raise InputError(f"{bag.path}: {error}") from error


class _Recent:
    """The last messages of each stream, by number."""

    def __init__(self) -> None:
        self._messages: dict[tuple[Stream, int], bytes] = {}
        self._counts = dict.fromkeys(Stream, 0)

    def add(self, stream: Stream, raw: bytes) -> None:
        number = self._counts[stream]
        self._messages[stream, number] = raw
        self._messages.pop((stream, number - _WINDOW), None)
        self._counts[stream] += 1

    def find(self, places: Places) -> Messages | None:
        try:
            return [(place[0], self._messages[place]) for place in places]
        except KeyError:
            return None
