"""Opens aiohttp sessions: with or without the guard on private addresses, and strict or forgiving of bad
headers.
"""

import asyncio
import re
import socket
from functools import partial

import aiohttp
from aiohttp.client_proto import ResponseHandler

from onefold import system
from onefold.crawler.fetch.access import tls_context
from onefold.crawler.fetch.addresses import is_private_address
from onefold.crawler.fetch.failures import DroppedError, PrivateAddressError
from onefold.crawler.settings import CrawlSettings

_HEADER_BYTES = 2**17
_HEADER_COUNT = 1000
_CONNECT_SECONDS = 20
_IDLE_SECONDS = 10
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_HEADER = re.compile(rb"([!#$%&'*+.^_`|~0-9A-Za-z-]+)[ \t]*:([^\x00-\x08\x0a-\x1f\x7f]*)")
_OPEN_FILES = 10_240


def socket_allowance() -> int:
    """How many connections a process may have idle, and how many in use.

    Each gets a quarter of the limit on open files. The rest is for look-ups, second addresses and pipes.
    """
    return max(system.allow_open_files(_OPEN_FILES) // 4, 1)


class Sessions:
    """The sessions share no connection, so a guarded request never reuses one to a private address."""

    def __init__(self, settings: CrawlSettings, authorities: str) -> None:
        self._settings = settings
        self._tls = tls_context(authorities) if authorities else True
        self._open: dict[tuple[bool, bool], aiohttp.ClientSession] = {}
        self._sockets: set[socket.socket] = set()
        self._allowance = socket_allowance()

    @property
    def may_keep_more(self) -> bool:
        """Whether there is room for one more idle connection."""
        return len(self._sockets) < self._allowance

    def get(self, *, guarded: bool, forgiving: bool) -> aiohttp.ClientSession:
        """A forgiving session makes a new connection for each request, and mends the response's head."""
        session = self._open.get((guarded, forgiving))
        if session is None:
            session = self._open[guarded, forgiving] = self._new(guarded, forgiving)
        return session

    async def close(self) -> None:
        for session in self._open.values():
            await session.close()

    def _new(self, guarded: bool, forgiving: bool) -> aiohttp.ClientSession:
        connector = aiohttp.TCPConnector(
            limit=0,  # The spider limits concurrency. A wait here would count against the time limit.
            ssl=self._tls,
            # The system's resolver knows a VPN's names, and it is the one that classified the seeds.
            resolver=aiohttp.ThreadedResolver(),
            socket_factory=partial(self._socket_for, guarded=guarded),
            force_close=forgiving,
            keepalive_timeout=None if forgiving else _IDLE_SECONDS,
            ttl_dns_cache=300,
        )
        if forgiving:  # aiohttp has no public way to change its parser's input.
            handler: type[ResponseHandler] = _MendingHandler
            connector._factory = partial(handler, loop=asyncio.get_running_loop())
        seconds = self._settings.limits.request_seconds
        return aiohttp.ClientSession(
            connector=connector,
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": self._settings.user_agent, "Accept-Encoding": "gzip, deflate, br, zstd"},
            timeout=aiohttp.ClientTimeout(total=seconds, sock_connect=_CONNECT_SECONDS, ceil_threshold=60),
            middlewares=(_without_retry,),
            auto_decompress=False,
            max_line_size=_HEADER_BYTES,
            max_field_size=_HEADER_BYTES,
            max_headers=_HEADER_COUNT,
        )

    def _socket_for(self, address: aiohttp.AddrInfoType, *, guarded: bool) -> socket.socket:
        """Checks the very address that is about to be used, so that no second DNS answer can slip past."""
        family, kind, protocol, _, target = address
        if guarded and is_private_address(str(target[0])):
            raise PrivateAddressError("private address")
        return _CountedSocket(self._sockets, family, kind, protocol)


class _CountedSocket(socket.socket):
    """A socket that stays in a set while it is open, so that the open ones can be counted."""

    def __init__(self, among: set[socket.socket], family: int, kind: int, protocol: int) -> None:
        super().__init__(family, kind, protocol)
        self._among = among
        among.add(self)

    def close(self) -> None:
        self._among.discard(self)
        super().close()


async def _without_retry(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """Keeps aiohttp from retrying on the next pooled connection, which is likely to be stale too."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise DroppedError from error


class _MendingHandler(ResponseHandler):
    """Buffers a response until its head is complete, and hands aiohttp a mended head."""

    _held: bytearray | None = None
    _is_past_head = False

    def data_received(self, data: bytes) -> None:
        if data and not self._is_past_head:
            held = self._held = self._held or bytearray()
            searched = max(len(held) - 2, 0)
            held += data
            if end := _END_OF_HEAD.search(held, searched):
                data = _mended_head(bytes(held[: end.start()])) + held[end.end() :]
            elif len(held) > 2 * _HEADER_BYTES or not b"HTTP/".startswith(held[:5]):
                data = bytes(held)
            else:
                return
            self._is_past_head = True
        super().data_received(data)


def _mended_head(head: bytes) -> bytes:
    """A head as a browser reads it: lines that are no header are skipped, and a repeated length is one."""
    status_line, *lines = (line.rstrip(b"\r") for line in head.split(b"\n"))
    headers = [(match[1], match[2].strip()) for line in lines if (match := _HEADER.fullmatch(line))]
    lengths = {value for name, value in headers if name.lower() == b"content-length"}
    kept = [b"%s: %s" % (name, value) for name, value in headers if name.lower() != b"content-length"]
    if not any(name.lower() == b"transfer-encoding" for name, _ in headers):
        kept += [b"Content-Length: " + length for length in lengths if length.isdigit()]
    return b"\r\n".join([status_line, *kept, b"", b""])
