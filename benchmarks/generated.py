"""Large made-up sites, served on loopback by a process that spends next to nothing on a page."""

import asyncio
import multiprocessing
import random
import resource
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import accumulate

Pages = Callable[[int, str], str | None]
"""The HTML of a host, known by its number, at a path."""

_SYLLABLES = [
    start + vowel + end for start in "bcdfghlmnprstw" for vowel in "aeiou" for end in ("", "n", "r")
]


@cache
def sentences(count: int = 200_000, vocabulary: int = 300_000) -> list[str]:
    """Sentences whose words are as unevenly common as a language's (Zipf's law), the common ones short."""
    rng = random.Random(0)
    words = [
        "".join(rng.choices(_SYLLABLES, k=1 + (rank > 100) + (rank > 10_000))) for rank in range(vocabulary)
    ]
    weights = list(accumulate(1 / rank for rank in range(1, vocabulary + 1)))
    lengths = (rng.randint(8, 24) for _ in range(count))
    return [
        " ".join(rng.choices(words, cum_weights=weights, k=length)).capitalize() + "." for length in lengths
    ]


def page(title: str, paragraphs: list[str], links: list[str]) -> str:
    menu = "".join(f'<li><a href="{link}">More on {link.strip("/")}</a></li>' for link in links)
    text = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return (
        f"<!doctype html><title>{title}</title><nav><ul>{menu}</ul></nav>"
        f"<main><h1>{title}</h1>{text}</main><footer>All rights reserved.</footer>"
    )


class _Connection(asyncio.Protocol):
    def __init__(self, host: int, pages: Pages) -> None:
        self._host, self._pages, self._request = host, pages, b""

    def connection_made(self, transport) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        self._request += data
        if self._request.endswith(b"\r\n\r\n"):
            html = self._pages(self._host, self._request.split(b" ", 2)[1].decode())
            body, status = (html or "").encode(), b"200 OK" if html else b"404 Not Found"
            head = b"HTTP/1.1 %b\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n" % (
                status,
                len(body),
            )
            self._transport.write(head + body)
            self._request = b""


async def _serve(listeners: list[socket.socket], pages: Pages) -> None:
    for host, listener in enumerate(listeners):
        await asyncio.get_running_loop().create_server(
            lambda host=host: _Connection(host, pages), sock=listener
        )
    await asyncio.Event().wait()


@contextmanager
def serving(pages: Pages, hosts: int = 1) -> Iterator[list[str]]:
    """The front page of each host."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 65_536), most))
    sentences()
    listeners = [socket.create_server((f"127.2.{host // 250}.{host % 250 + 1}", 0)) for host in range(hosts)]
    server = multiprocessing.get_context("fork").Process(target=lambda: asyncio.run(_serve(listeners, pages)))
    server.start()
    try:
        yield ["http://{}:{}/".format(*listener.getsockname()) for listener in listeners]
    finally:
        server.kill()
        server.join()
        for listener in listeners:
            listener.close()
