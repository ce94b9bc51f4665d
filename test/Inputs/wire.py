"""Protobuf's wire format, for tests that must not rely on anf-opt's code for it.

A message is a list of (number, value). A value is an int, bytes, a str, or another such list.
"""


def varint(number, padding=0):
    """`padding` adds bytes that change nothing, up to the ten that a varint may have."""
    number %= 1 << 64
    encoded = bytearray()
    while number > 127 or (padding > 0 and len(encoded) < 9):
        padding -= number <= 127
        encoded.append(number & 127 | 128)
        number >>= 7
    return bytes([*encoded, number])


def header(number, size, padding=0):
    return varint(number << 3 | 2, padding) + varint(size, padding)


class Fixed(bytes):
    """The four bytes of a float, or the eight of a double."""


def encode(fields, padding=0):
    def field(number, value):
        if isinstance(value, int):
            return varint(number << 3, padding) + varint(value, padding)
        if isinstance(value, Fixed):
            return varint(number << 3 | (5 if len(value) == 4 else 1), padding) + value
        if isinstance(value, list):
            value = encode(value, padding)
        content = value.encode() if isinstance(value, str) else bytes(value)
        return header(number, len(content), padding) + content

    return b"".join(field(number, value) for number, value in fields)


def decode(message):
    position = 0

    def take_varint():
        nonlocal position
        value = shift = 0
        while True:
            byte = message[position]
            position += 1
            value |= (byte & 127) << shift
            shift += 7
            if byte < 128:
                return value

    while position < len(message):
        tag = take_varint()
        fixed = {1: 8, 5: 4}.get(tag & 7)
        value = fixed or take_varint()
        if tag & 7 != 0:
            value, position = message[position : position + value], position + value
        yield tag >> 3, Fixed(value) if fixed else value
