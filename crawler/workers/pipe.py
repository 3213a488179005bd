"""How messages cross the pipe between a worker process and its parent: a length, then MessagePack."""

import msgspec

HEADER_BYTES = 8
OUT_OF_MEMORY = 12  # the exit status of a worker with too little memory left even to answer
_encode = msgspec.msgpack.Encoder().encode


def frame(message: object) -> bytes:
    encoded = _encode(message)
    return len(encoded).to_bytes(HEADER_BYTES) + encoded


def take_frames(buffer: bytearray) -> list[bytearray]:
    """Remove the complete frames from the start of a buffer."""
    frames = []
    start = 0
    while start + HEADER_BYTES <= len(buffer):
        body = start + HEADER_BYTES
        end = body + int.from_bytes(buffer[start:body])
        if end > len(buffer):
            break
        frames.append(buffer[body:end])
        start = end
    del buffer[:start]
    return frames
