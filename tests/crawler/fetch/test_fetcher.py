import asyncio
import gzip
import socket

import pytest

from onefold.crawler.settings import CrawlSettings, Limits
from onefold.store.records import header
from tests.crawler.fetch.nearby import open_fetcher
from tests.crawler.fetch.wire import answering, serving

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"


def fetcher(**settings):
    return open_fetcher(CrawlSettings(**settings), lambda url: True)


async def fetch(url, role="page", **settings):
    async with fetcher(**settings) as client:
        return await client.fetch(url, role=role)


async def fetch_raw(raw, **settings):
    async with serving(answering(raw)) as host:
        return await fetch(f"http://{host}/", **settings)


@pytest.mark.parametrize(
    "path",
    [
        "/room%2312",
        "/a?print",
        "/b?/topic/7/",
        "/c?z=1&a=%2f+%20",
        "/%7ea;b=c//d",
        "/50%",
        "/a?",
        "/?a?",
        "//a?[|]",
    ],
)
async def test_the_url_is_sent_as_linked(site, path):
    await fetch(site.url(path))
    assert site.requests == [path]


async def test_the_response_is_kept_as_it_came_less_its_chunking():
    body = gzip.compress(b"kettle")
    head = (
        b"HTTP/1.1 200 Fine\r\nx-odd: caf\xe9\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n\r\n"
    )
    response = await fetch_raw(head + b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body))
    assert (response.status_line, response.body, response.failure) == ("HTTP/1.1 200 Fine", body, None)
    assert response.headers[:2] == [("x-odd", "café"), ("Content-Encoding", "gzip")]


async def test_it_names_itself_sends_validators_and_follows_no_redirect(site):
    site.redirect("/", "/next")
    async with fetcher() as client:
        response = await client.fetch(site.url(), etag='W/"1"', last_modified="Mon, 01 Jan 2024 00:00:00 GMT")
    (request,) = site.log
    assert response.status == 301
    assert request.headers["User-Agent"].startswith("Onefold/")
    assert request.headers["If-None-Match"] == 'W/"1"'
    assert request.headers["If-Modified-Since"] == "Mon, 01 Jan 2024 00:00:00 GMT"


@pytest.mark.parametrize(
    "head",
    [
        b"HTTP/1.1 200 OK\r\nContent-Security-Policy: " + b"a" * 60_000 + b"\r\n\r\n",
        b"HTTP/1.1 200 OK\r\n" + b"".join(b"X-%d: 1\r\n" % number for number in range(500)) + b"\r\n",
        b"HTTP/1.0 200\nContent-Type: text/html\n\n",
        b"HTTP/1.1 200 OK\r\nX-Folded: a\r\n b\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Type: text/html\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nContent-Length: 2\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nno header\r\nX Y: \x00\r\nContent-Length: unknown\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nX-Spaced : a\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nSet-Cookie: a b=\xff; ;=; Expires=never\r\n\r\n",
        b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 200 OK\r\n\r\n",
    ],
    ids=lambda head: repr(head[9:60]),
)
async def test_heads_that_a_browser_accepts(head):
    response = await fetch_raw(head + b"ok")
    assert (response.status, response.body, response.failure) == (200, b"ok", None)


@pytest.mark.parametrize(
    ("raw", "failure"),
    [
        (b"", "connection"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\nhalf", "connection"),
        (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n", "connection"),
        (b"SSH-2.0-server \x1b[2J\r\n\r\n", "protocol"),
        (b"HTTP/1.1 200 OK\r\nX: " + b"a" * 500_000 + b"\r\n\r\n", "protocol"),
    ],
    ids=["silence", "short", "short-chunks", "not-http", "huge-header"],
)
async def test_a_broken_response_is_a_failure_without_a_body(raw, failure):
    response = await fetch_raw(raw)
    assert (response.failure, response.body) == (failure, b"")
    assert response.detail.isprintable()


async def test_a_refused_connection():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        response = await fetch(f"http://127.0.0.1:{bound.getsockname()[1]}/")
    assert (response.status, response.failure) == (0, "connection")
    assert "refused" in response.detail


def endless(head, piece, pause=0.0):
    async def converse(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 200 OK\r\n" + head + b"\r\n")
        for _ in range(2000):
            writer.write(piece)
            await writer.drain()
            await asyncio.sleep(pause)

    return converse


@pytest.mark.parametrize(
    "converse",
    [endless(b"", b"a" * 50_000), endless(b"Content-Length: 999999999\r\n", b"a", pause=60)],
    ids=["streamed", "announced"],
)
async def test_a_body_past_the_limit_is_given_up(converse):
    async with serving(converse) as host:
        response = await fetch(f"http://{host}/", limits=Limits(body_bytes=100_000))
    assert (response.status, response.failure, response.truncated, response.body) == (200, "limit", True, b"")


async def test_many_large_bodies_from_one_host_all_arrive():
    body = b"a" * 5 * 2**20
    raw = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n" + body
    async with serving(answering(raw)) as host, fetcher() as client:
        responses = await asyncio.gather(*(client.fetch(f"http://{host}/{number}") for number in range(5)))
    assert [response.body == body for response in responses] == [True] * 5


async def test_a_body_at_the_limit_is_kept():
    assert (await fetch_raw(OK, limits=Limits(body_bytes=2))).body == b"ok"


async def test_a_slow_drip_ends_at_the_time_limit():
    async with serving(endless(b"", b"a", pause=0.02)) as host:
        response = await fetch(f"http://{host}/", limits=Limits(request_seconds=0.2))
    assert (response.failure, response.body) == ("timeout", b"")


@pytest.mark.parametrize(
    ("path", "media_type", "start", "role", "kept"),
    [
        ("/a", "video/mp4", b"", "page", False),
        ("/a", "application/zip", b"PK\3\4\0", "page", False),
        ("/a", "application/octet-stream", b"\x7fELF\0", "page", False),
        ("/a", "application/octet-stream", b"%PDF-1.7\0", "page", True),
        ("/a", None, b"<html>", "page", True),
        ("/a", "text/html", b"\0", "page", True),
        ("/pages.xml.gz", "application/gzip", b"\x1f\x8b\x08\0", "page", True),
        ("/a", "video/mp4", b"", "asset", True),
    ],
)
async def test_a_large_body_that_is_no_document_is_abandoned(site, path, media_type, start, role, kept):
    body = start + b"a" * 1_100_000
    response = await fetch(site.add(path, body, headers={"Content-Type": media_type}), role)
    assert (response.failure, response.truncated, response.body == body) == (None, not kept, kept)


async def test_a_connection_that_the_server_dropped_while_idle_is_no_failure():
    async def answer_once(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        await asyncio.sleep(0.01)
        writer.write(OK)
        await reader.readuntil(b"\r\n\r\n")

    async with serving(answer_once) as host, fetcher() as client:
        await asyncio.gather(*(client.fetch(f"http://{host}/") for _ in range(5)))
        assert (await client.fetch(f"http://{host}/")).body == b"ok"


async def test_requests_never_wait_for_a_pooled_connection():
    together = asyncio.Barrier(120)

    async def answer_all_at_once(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        await together.wait()
        writer.write(OK)

    async with serving(answer_all_at_once) as host, fetcher() as client:
        responses = await asyncio.gather(*(client.fetch(f"http://{host}/") for _ in range(120)))
    assert {response.body for response in responses} == {b"ok"}


async def test_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    heard = []
    async with serving(answering(OK, heard), "::1") as host:
        assert (await fetch(f"http://{host}/")).body == b"ok"
    assert f"Host: {host}\r\n" in heard[0]


@pytest.mark.parametrize("value", ["a/b=c", '"a b,c"', '"[3\\054 4]"', '{"a":1}'])
async def test_cookies_go_back_as_they_came_to_their_host_and_are_not_kept(site, other_site, value):
    site.add("/", headers={"Set-Cookie": f"session={value}; Path=/"})
    async with fetcher() as client:
        response = await client.fetch(site.url())
        await client.fetch(site.add("/next", status=403))
        await client.fetch(other_site.add("/", status=403))
    assert header(response.headers, "set-cookie") is None
    assert site.log[-1].headers["Cookie"] == f"session={value}"
    assert [request.headers["Cookie"] for request in other_site.log] == [None]
