"""Cookies, credentials, the proxy and private addresses, end to end.

A public site is played by a proxy of our own on loopback, which answers for PUBLIC itself.
"""

import base64
import gzip

import pytest

from onefold.run.archiving import export_archive
from onefold.store.errors import UsageError
from tests.crawler.fetch.wire import confine_to_loopback
from tests.site import Site, html, prose

PUBLIC = "http://93.184.216.34"


@pytest.fixture(autouse=True)
def _confined(monkeypatch):
    confine_to_loopback(monkeypatch)


def test_a_cookie_opens_the_pages_behind_it(site, folder, crawl):
    site.add(
        "/inside", lambda request: html(prose(1)) if request.headers["Cookie"] == "pass=1" else (403, {}, "")
    )
    crawl(site.page("/", links=["/inside"], headers={"Set-Cookie": "pass=1"}))
    assert folder.canonicals(site) == {"/", "/inside"}


def test_credentials_reach_their_host_and_nothing_else(
    site, data, folder, crawl, monkeypatch, capfd, tmp_path
):
    monkeypatch.setenv("TEST_PASSWORD", "open-sesame")
    monkeypatch.setenv("TEST_KEY", "key-0123456789")
    token = base64.b64encode(b"ann:open-sesame").decode()

    def guarded(request):
        if (request.headers["Authorization"], request.headers["X-Key"]) != (
            f"Basic {token}",
            "key-0123456789",
        ):
            return 401, {}, ""
        echo = {"X-Seen": request.headers["X-Key"], "Set-Cookie": "session=cookie-0123456789"}
        return 200, echo, html(prose(1), links=["/away"])

    with Site("127.0.0.2") as elsewhere:
        site.redirect("/away", elsewhere.page("/landing"), 302)
        config = f"""
            [crawl.hosts."{site.host}"]
            headers_env = {{ X-Key = "TEST_KEY" }}
            username = "ann"
            password_env = "TEST_PASSWORD"
        """
        crawl(site.add("/", guarded), elsewhere.page("/"), config=config)
    assert folder.canonicals(site) == {"/", elsewhere.url(), elsewhere.url("/landing")}
    assert not any(
        request.headers[name] for request in elsewhere.log for name in ("Authorization", "X-Key", "Cookie")
    )

    export_archive(data, None, tmp_path / "out.warc.gz")
    written = [path.read_bytes() for path in data.rglob("*") if path.is_file()]
    written += [
        gzip.decompress((tmp_path / "out.warc.gz").read_bytes()),
        "".join(capfd.readouterr()).encode(),
    ]
    for secret in (token, "open-sesame", "key-0123456789", "cookie-0123456789"):
        assert not any(secret.encode() in content for content in written)


def test_a_missing_secret_stops_the_crawl_before_any_request(site, crawl):
    with pytest.raises(UsageError, match="ABSENT_PASSWORD"):
        crawl(
            site.page("/"),
            config=f'[crawl.hosts."{site.host}"]\nusername = "a"\npassword_env = "ABSENT_PASSWORD"',
        )
    assert site.requests == []


@pytest.mark.parametrize("allow_private", [False, True])
def test_a_public_site_cannot_lead_to_a_private_address(site, other_site, folder, crawl, allow_private):
    linked, target, image = (other_site.url(path) for path in ("/linked", "/target", "/image.png"))
    by_name = other_site.url("/named").replace("127.0.0.2", "localhost")
    for url in (linked, target, image, by_name):
        site.page(url)
    site.redirect(f"{PUBLIC}/hop", target, 302)
    site.page(f"{PUBLIC}/", links=[linked, by_name, "/hop"], footer=f'<img src="{image}">')
    settings = {
        "proxy": site.url(),
        "follow": ["/"],
        "assets": True,
        "delay": 0,
        "allow_private": allow_private,
    }
    crawl(f"{PUBLIC}/", **settings)
    states = folder.states()
    assert states[f"{PUBLIC}/"] == ("canonical", None)
    for url in (linked, target, image, by_name):
        assert (url in site.requests) == allow_private
        assert (states[url] == ("excluded", "private")) != allow_private
    assert other_site.requests == []


def test_a_public_seed_that_redirects_to_a_private_address_allows_nothing(site, other_site, folder, crawl):
    site.redirect(f"{PUBLIC}/", other_site.url(), 302)
    site.page(other_site.url())
    site.page(f"{PUBLIC}/ok")
    crawl(f"{PUBLIC}/", f"{PUBLIC}/ok", proxy=site.url(), delay=0)
    crawl(refresh=True, proxy=site.url(), delay=0)  # a later run must not take the target for a private seed
    assert folder.states()[other_site.url()] == ("excluded", "private")
    assert all(url.startswith(PUBLIC) for url in site.requests)


def test_a_private_seed_allows_the_hosts_in_its_scope(site, other_site, folder, crawl):
    seed = site.page("/", links=[other_site.page("/other")])
    crawl(seed, follow=[f"{site.host}/", f"{other_site.host}/"])
    assert folder.canonicals() == {seed, other_site.url("/other")}


def test_a_private_seed_opens_no_other_host_to_a_public_one(site, other_site, folder, crawl):
    seed, image = other_site.url(), f"http://{other_site.host.replace('.2:', '.3:')}/image.png"
    site.page(seed)
    site.page(f"{PUBLIC}/", footer=f'<img src="{image}">')
    crawl(seed, f"{PUBLIC}/", proxy=site.url(), assets=True, delay=0)
    assert folder.canonicals() == {seed, f"{PUBLIC}/"}
    assert folder.states()[image] == ("excluded", "private")
