"""Read the first column, a BIGINT without nulls, out of an uncompressed Arrow IPC stream."""

import struct
from array import array

from client import require

RECORD_BATCH = 3


def first_column(stream: bytes) -> "array[int]":
    def number(kind: str, at: int) -> int:
        return int(struct.unpack_from(f"<{kind}", stream, at)[0])

    def follow(at: int) -> int:
        return at + number("I", at)

    def field(table: int, index: int) -> int:
        """Position of a flatbuffer table's field, or 0 if it is absent."""
        vtable, slot = table - number("i", table), 4 + 2 * index
        offset = number("H", vtable + slot) if slot < number("H", vtable) else 0
        return offset and table + offset

    values, position = array("q"), 0
    while position < len(stream):
        require(number("i", position) == -1, "not an Arrow IPC stream")
        if not (header_size := number("i", position + 4)):
            break
        message, body = follow(position + 8), position + 8 + header_size
        if number("B", field(message, 1)) == RECORD_BATCH:
            batch = follow(field(message, 2))
            require(not field(batch, 3), "the Arrow stream is compressed")
            rows = number("q", at) if (at := field(batch, 0)) else 0
            data_buffer = (
                follow(field(batch, 2)) + 4 + 16
            )  # past the vector's length and the validity buffer
            start = body + number("q", data_buffer)
            values.frombytes(stream[start : start + 8 * rows])
        position = body + (number("q", at) if (at := field(message, 3)) else 0)
    return values
