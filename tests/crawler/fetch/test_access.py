"""Credentials, the proxy, a custom CA and the guard on private addresses, all against loopback servers."""

import asyncio
import shutil
import socket
import ssl
from pathlib import Path

import pytest

from onefold.crawler.fetch.access import Access, origins_named
from onefold.crawler.settings import CrawlSettings, HostAccess
from onefold.store.errors import UsageError
from tests.crawler.fetch.nearby import open_fetcher
from tests.crawler.fetch.wire import answering, certificate, confine_to_loopback, serving, signed_certificate
from tests.site import Site

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nConnection: close\r\n\r\nok"
LOGIN = HostAccess(username="ann", password_env="TEST_PASSWORD")
BASIC = "Basic YW5uOm9wZW4gc2VzYW1l"


@pytest.fixture(autouse=True)
def _surroundings(monkeypatch):
    confine_to_loopback(monkeypatch)
    monkeypatch.setenv("TEST_PASSWORD", "open sesame")
    monkeypatch.setenv("TEST_KEY", "Token 0123456789\n")


@pytest.fixture
def tls(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    return certificate(tmp_path)


async def fetch(*urls, may_be_private=lambda url: True, **settings):
    async with open_fetcher(CrawlSettings(**settings), may_be_private) as fetcher:
        return [await fetcher.fetch(url) for url in urls]


async def test_credentials_go_to_their_host_and_port_alone(site, other_site):
    access = HostAccess({"Accept-Language": "de"}, {"X-Key": "TEST_KEY"}, "ann", "TEST_PASSWORD")
    with Site() as other_port:
        await fetch(site.url(), other_port.url(), other_site.url(), hosts={site.host: access})
    names = ("Accept-Language", "X-Key", "Authorization")
    assert [site.log[0].headers[name] for name in names] == ["de", "Token 0123456789", BASIC]
    for request in (*other_port.log, *other_site.log):
        assert not any(name in request.headers for name in names)


def test_a_host_with_a_scheme_gets_its_secrets_under_that_scheme_only():
    assert origins_named("https://Wiki.example") == ["https://wiki.example"]
    assert set(origins_named("wiki.example")) == {"https://wiki.example", "http://wiki.example"}


@pytest.mark.parametrize(
    ("entry", "url", "is_sent"),
    [
        ("wiki.example", "https://wiki.example/", True),
        ("wiki.example", "http://wiki.example/", False),
        ("wiki.example:8080", "http://wiki.example:8080/", False),
        ("http://wiki.example", "http://wiki.example/", True),
        ("localhost:8080", "http://localhost:8080/", True),
    ],
)
def test_secrets_go_over_plain_http_only_if_the_entry_says_so_or_on_loopback(entry, url, is_sent):
    access = HostAccess({"Accept-Language": "de", "Cookie": "a=b"}, {"X-Id": "KEY"}, "ann", "KEY")
    headers = Access(CrawlSettings(hosts={entry: access}), {"KEY": "0123456789"}).headers_for(url)
    assert set(headers) == {"Accept-Language", *(("Cookie", "X-Id", "Authorization") if is_sent else ())}


async def test_secrets_that_a_server_sends_back_are_not_kept(site):
    echo = {"X-Key": "x", "Authorization": BASIC, "X-Debug": f"{BASIC}, open sesame, key=0123456789"}
    access = HostAccess({}, {"X-Key": "TEST_KEY"}, "ann", "TEST_PASSWORD")
    (response,) = await fetch(site.add("/", headers=echo), hosts={site.host: access})
    kept = dict(response.headers)
    assert kept["X-Debug"] == "Basic REDACTED, REDACTED, key=REDACTED"
    assert not {"X-Key", "Authorization"} & set(kept)


async def test_a_missing_secret_or_ca_stops_the_start(monkeypatch, tmp_path):
    monkeypatch.delenv("TEST_PASSWORD")
    with pytest.raises(UsageError, match=r"TEST_PASSWORD.*is not set"):
        await fetch(hosts={"wiki.example": LOGIN})
    with pytest.raises(UsageError, match="cannot be read"):
        await fetch(ca_file="absent.pem")
    (tmp_path / "junk.pem").write_text("junk")
    with pytest.raises(UsageError, match="no PEM certificate"):
        await fetch(ca_file="junk.pem")


async def test_a_certificate_needs_a_trusted_ca(tls, site):
    ca_file, context = tls
    async with serving(answering(OK), tls=context) as host:
        (refused,) = await fetch(f"https://{host}/")
        (trusted,) = await fetch(f"https://{host}/", ca_file=ca_file)
    (plain,) = await fetch(f"https://{site.host}/")
    assert (refused.failure, trusted.body, plain.failure) == ("tls", b"ok", "tls")
    assert "ca_file" in refused.detail


async def test_a_companys_ca_need_not_pass_the_strict_checks_of_newer_pythons(tls, monkeypatch):
    def strict_context(create=ssl.create_default_context):
        context = create()
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict_context)
    ca_file, context = signed_certificate(Path(tls[0]).parent)
    async with serving(answering(OK), tls=context) as host:
        with pytest.raises(ssl.SSLCertVerificationError):
            strict = strict_context()
            strict.load_verify_locations(ca_file)
            await asyncio.open_connection(*host.split(":"), ssl=strict)
        (response,) = await fetch(f"https://{host}/", ca_file=ca_file)
    assert response.body == b"ok"


async def test_the_proxy_gets_the_url_as_linked_and_its_own_credentials(site, other_site):
    url = other_site.url("/a?b=%2f")
    site.add(url, "through")
    (response,) = await fetch(url, proxy=site.host, hosts={site.host: LOGIN})
    assert (response.body, other_site.log) == (b"through", [])
    assert site.log[0].headers["Proxy-Authorization"] == BASIC
    assert "Authorization" not in site.log[0].headers


async def test_a_site_behind_a_tunnel_never_sees_the_proxys_credentials(tls):
    ca_file, context = tls
    at_proxy, at_site = [], []

    async def relay(reader, writer):
        while data := await reader.read(65_536):
            writer.write(data)
        writer.close()

    async def tunnel(reader, writer):
        at_proxy.append((await reader.readuntil(b"\r\n\r\n")).decode())
        far_reader, far_writer = await asyncio.open_connection(*host.split(":"))
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(relay(reader, far_writer), relay(far_reader, writer))

    async with serving(answering(OK, at_site), tls=context) as host, serving(tunnel) as proxy:
        hosts = {proxy: LOGIN, host: HostAccess(headers_env={"X-Key": "TEST_KEY"})}
        (response,) = await fetch(f"https://{host}/", proxy=proxy, hosts=hosts, ca_file=ca_file)
    assert response.body == b"ok"
    assert (BASIC in at_proxy[0], "X-Key" in at_proxy[0]) == (True, False)
    assert (BASIC in at_site[0], "X-Key" in at_site[0]) == (False, True)


async def test_a_proxy_that_is_down_or_wants_credentials_is_named(site):
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        responses = await fetch(site.url(), proxy=f"127.0.0.1:{bound.getsockname()[1]}")
    async with serving(answering(b"HTTP/1.1 407 Who\r\nContent-Length: 0\r\n\r\n")) as proxy:
        responses += await fetch(site.url(), f"https://{site.host}/", proxy=proxy)
    assert [response.failure for response in responses] == ["proxy"] * 3


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost", "[::ffff:7f00:1]"])
async def test_the_guard_refuses_literals_and_names_alike(site, name):
    (response,) = await fetch(site.url().replace("127.0.0.1", name), may_be_private=lambda url: False)
    assert (response.failure, site.log) == ("private", [])


async def test_an_open_connection_is_not_lent_to_a_guarded_url(site):
    responses = await fetch(site.url("/in"), site.url("/out"), may_be_private=lambda url: url.endswith("/in"))
    assert [response.failure for response in responses] == [None, "private"]
    assert site.requests == ["/in"]


async def test_allow_private_lifts_the_guard(site):
    (response,) = await fetch(site.add("/"), may_be_private=lambda url: False, allow_private=True)
    assert response.status == 200


async def test_the_proxy_is_always_allowed_but_is_not_asked_for_a_private_address(site, other_site):
    public = "http://93.184.216.34/"  # only ever a line in a request to our own proxy
    site.add(public, "through")
    responses = await fetch(public, other_site.url(), may_be_private=lambda url: False, proxy=site.url())
    assert [response.failure for response in responses] == [None, "private"]
    assert site.requests == [public]
