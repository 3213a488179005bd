"""What the coordinator and a worker say to each other. Each message is a length, then MessagePack."""

import msgspec
from msgspec import Struct

from onefold.crawler.fetch.client import Order
from onefold.crawler.messages import Reading, Response
from onefold.crawler.settings import CrawlSettings

HEADER_BYTES = 8
_encode = msgspec.msgpack.Encoder().encode


class Brief(Struct):
    """The first message to a worker."""

    settings: CrawlSettings  # without the hosts' entries
    authorities: str  # what `ca_file` holds


class _Message(Struct, array_like=True, gc=False, tag=True):
    job: int


class Fetch(_Message):
    order: Order


class Read(_Message):
    response: Response


class Dictionary(_Message):
    """What a site's bodies, or its documents, are compressed with from now on."""

    site: str
    content: bytes
    is_for_documents: bool


class Ready(_Message): ...


class Fetched(_Message):
    response: Response
    compressed_body: bytes  # If it is set, the response comes with no body, and the worker is reading it.


class Began(_Message):
    """It is sent before a response is read, so that the coordinator knows which one a worker died of."""


class Done(_Message):
    reading: Reading


Task = Fetch | Read | Dictionary
Answer = Ready | Fetched | Began | Done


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
