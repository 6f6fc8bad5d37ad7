"""Just enough of CDR, ROS 2's wire format, to skip rclpy's costly typed messages.

A message is four bytes of encapsulation, then its fields, each aligned to its own size.
"""

import struct
from collections.abc import Callable, Mapping, Sequence

LITTLE_ENDIAN = b"\x00\x01\x00\x00"
ORIGIN = len(LITTLE_ENDIAN)

Reader = Callable[[bytes, float], object]  # is given a serialised message, and the time

_TIME = struct.Struct("<iI")
_LENGTH = struct.Struct("<I")
_CODES = {
    "bool": "?",
    "int8": "b",
    "uint8": "B",
    "int16": "h",
    "uint16": "H",
    "int32": "i",
    "uint32": "I",
    "int64": "q",
    "uint64": "Q",
    "float32": "f",
    "float64": "d",
}


def feed(reader: Reader, raw: bytes, now_s: float) -> bool:
    """False if the message was unreadable."""
    if not raw.startswith(LITTLE_ENDIAN[:2]):
        return False
    try:
        reader(raw, now_s)
    except (ValueError, struct.error):
        return False
    return True


def aligned(offset: int, size: int) -> int:
    return offset + (ORIGIN - offset) % size


def padded(raw: bytes, size: int) -> bytes:
    return raw.ljust(aligned(len(raw), size), b"\0")


def with_integers(raw: bytes, *values: int) -> bytes:
    return padded(raw, 4) + b"".join(map(_LENGTH.pack, values))


def with_string(raw: bytes, text: str) -> bytes:
    encoded = text.encode(errors="replace") + b"\0"
    return with_integers(raw, len(encoded)) + encoded


def read_integer(raw: bytes, offset: int) -> tuple[int, int]:
    """The value, and where it ends."""
    offset = aligned(offset, 4)
    return _LENGTH.unpack_from(raw, offset)[0], offset + 4


def after_string(raw: bytes, offset: int) -> int:
    offset = aligned(offset, 4)
    return offset + 4 + _LENGTH.unpack_from(raw, offset)[0]


def read_string(raw: bytes, offset: int) -> tuple[str, int]:
    """The text, and where it ends."""
    end = after_string(raw, offset)
    return raw[aligned(offset, 4) + 4 : end - 1].decode(), end


def stamp(time_ns: int) -> bytes:
    """The start of a message whose first field is a time."""
    return LITTLE_ENDIAN + _TIME.pack(*divmod(time_ns, 10**9))


def read_stamp_ns(raw: bytes) -> int:
    seconds, nanoseconds = _TIME.unpack_from(raw, ORIGIN)
    return seconds * 10**9 + nanoseconds


def header(time_s: float, frame: str) -> bytes:
    """The start of a message whose first field is a std_msgs/Header."""
    return with_string(stamp(round(time_s * 1e9)), frame)


def read_header(raw: bytes) -> tuple[float, int]:
    """The stamp, and where the header ends."""
    return read_stamp_ns(raw) / 10**9, after_string(raw, ORIGIN + _TIME.size)


class Layout:
    """Reads or writes the `chosen` fields of a fixed-size message; the others are zero.

    `fields` maps every field, in order, to a type such as `float32[3]`. Arrays are flattened.
    """

    def __init__(self, fields: Mapping[str, str], chosen: Sequence[str]) -> None:
        if [name for name in fields if name in chosen] != list(chosen):
            raise ValueError(f"expected the fields {', '.join(chosen)}, in that order")
        layout, offset = "<", ORIGIN
        for name, kind in fields.items():
            element, _, length = kind.rstrip("]").partition("[")
            code, count = _CODES[element], int(length or 1)
            size = struct.calcsize(f"<{code}")
            start = aligned(offset, size)
            layout += f"{start - offset}x"
            layout += f"{count}{code}" if name in chosen else f"{count * size}x"
            offset = start + count * size
        self._struct = struct.Struct(layout)

    def pack(self, *values: float) -> bytes:
        return LITTLE_ENDIAN + self._struct.pack(*values)

    def unpack(self, raw: bytes) -> tuple:
        return self._struct.unpack_from(raw, ORIGIN)
