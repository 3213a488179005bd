import csv
import io
import re

import pytest

from onefold.search.settings import ServeSettings
from onefold.search.web.access import Access
from tests.search.web.shop import HOSTILE, HOSTILE_TITLE

COPY = "/copies/of/kettle"

OWN_SCRIPT = '<script type="module" src="/static/suggest.js"></script>'


def pin(client, shop, headers=None):
    return client.post("/overrides", headers, kind="pin", url=shop.url(COPY))


def is_pinned(client, shop):
    return client.get("/api/why", url=shop.url(COPY)).json()["state"] == "canonical"


def is_popular(client, shop):
    return client.get("/api/why", url=shop.url("/kettle")).json()["score"]["shares"]["popularity"] > 0


@pytest.mark.parametrize(
    ("address", "public_hosts", "exposed"),
    [
        ("127.0.0.1", (), False),
        ("127.8.0.1", (), False),
        ("::1", (), False),
        ("0.0.0.0", (), True),
        ("::", (), True),
        ("192.0.2.7", (), True),
        ("127.0.0.1", ("search.example",), True),
    ],
)
def test_only_a_server_that_others_cannot_reach_takes_changes_without_a_token(address, public_hosts, exposed):
    access = Access.of(ServeSettings(public_hosts=public_hosts), address, {"ONEFOLD_TOKEN": " "}, "box")
    assert access.may_change({}, "") is not exposed


def test_the_token_comes_from_the_named_variable():
    access = Access.of(ServeSettings(token_env="KEY"), "0.0.0.0", {"KEY": "sesame\n"}, "box")
    assert access.may_change({"Authorization": "Bearer sesame"}, "")
    assert not access.may_change({"Authorization": "Bearer sésame"}, "")


def test_the_names_of_an_exposed_server():
    access = Access.of(ServeSettings(public_hosts=("https://Search.Example/",)), "0.0.0.0", {}, "Box")
    assert all(
        map(access.knows_host, ["search.example", "box:8080", "192.0.2.7:8080", "[::1]:80", "localhost"])
    )
    assert not any(
        map(access.knows_host, ["", "example", "localhost.example", "a@localhost", "localhost:x", "["])
    )


@pytest.mark.parametrize("path", ["/", "/api/stats", "/static/layout.css", "/opensearch.xml"])
def test_a_strange_host_name_gets_nothing(client, path):
    reply = client.get(path, {"Host": f"rebound.example:{client.port}"})
    assert (reply.status, "serve.public_hosts" in reply.text) == (403, True)
    assert client.get(path, {"Host": f"localhost:{client.port}"}).status == 200


def test_another_site_cannot_make_changes(client, shop):
    for headers in (
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "null"},
        {"Origin": shop.url("")},
        {"Origin": f"{client.origin}.example"},
        {"Referer": shop.url("/")},
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
    ):
        assert pin(client, shop, headers).status == 403
    client.get("/overrides", kind="pin", url=shop.url(COPY))
    assert not is_pinned(client, shop)
    assert pin(client, shop, {"Origin": client.origin}).status == 303
    assert is_pinned(client, shop)


def test_a_request_through_a_proxy_is_not_local(client, shop):
    assert pin(client, shop, {"X-Forwarded-For": "192.0.2.7"}).status == 403


def test_an_exposed_server_is_read_only(shop, start):
    client = start(Access(exposed=True))
    refused = pin(client, shop, {"Authorization": "Bearer "})
    assert (refused.status, "ONEFOLD_TOKEN" in refused.text) == (403, True)
    assert client.post("/unlock", token="").status == 403
    assert not client.get("/cluster", url=shop.url("/kettle")).select("form[method=post]")
    assert client.get("/", q="copper").select(".hit h2 a")[0].attrs["href"] == shop.url("/kettle")
    assert client.get("/go", url=shop.url("/kettle")).status == 303
    assert not is_pinned(client, shop) and not is_popular(client, shop)


def test_a_token_unlocks_changes(shop, start):
    client = start(Access(exposed=True, token="sesame"))
    assert pin(client, shop).status == pin(client, shop, {"Authorization": "Bearer sesam"}).status == 403
    assert client.post("/unlock", token="sesam").status == 403
    cookie = client.post("/unlock", token="sesame").headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=Strict" in cookie and "sesame" not in cookie
    session = {"Cookie": cookie.partition(";")[0]}
    assert pin(client, shop, session | {"Sec-Fetch-Site": "same-site"}).status == 403
    assert not is_pinned(client, shop)
    assert pin(client, shop, session).status == 303
    assert is_pinned(client, shop)
    bearer = {"Authorization": "Bearer sesame"}
    assert client.post("/api/overrides", bearer, kind="pin", url=shop.url(COPY), undo=1).json()["applied"]
    assert not is_pinned(client, shop)


@pytest.mark.parametrize(
    "back", ["//other.example", "/\\other.example", "http://other.example/", "/\r\nX: y"]
)
def test_a_form_leads_back_only_to_our_pages(client, shop, back):
    reply = client.post("/overrides", kind="pin", url=shop.url(COPY), back=back)
    assert reply.headers["Location"].startswith("/overrides?done=")


def test_a_click_leads_only_to_a_crawled_page(client, shop):
    for url in ("http://other.example/", "//other.example", "javascript:alert(1)", shop.url("/lost")):
        reply = client.get("/go", url=url)
        assert reply.status in (400, 404) and "Location" not in reply.headers


def test_only_a_visitors_own_click_counts(client, shop):
    target = client.get("/", q="copper").select(".hit h2 a")[0].attrs["href"]
    for method, headers in (
        ("HEAD", {}),
        ("GET", {"Sec-Fetch-Site": "cross-site"}),
        ("GET", {"Referer": "http://other.example/"}),
        ("GET", {"Sec-Purpose": "prefetch;prerender"}),
    ):
        assert client.send(method, target, headers).headers["Location"] == shop.url("/kettle")
    client.post("/overrides", kind="pin", url=shop.url("/teapot"))  # changes are made in order
    assert not is_popular(client, shop)
    assert client.get(target, {"Sec-Fetch-Site": "same-origin"}).headers["Location"] == shop.url("/kettle")
    client.post("/overrides", kind="pin", url=shop.url("/teapot"), undo=1)
    assert is_popular(client, shop)


@pytest.mark.parametrize("path", ["/", "/nothing", "/api/stats", "/static/icon.svg", "/clusters.csv"])
def test_every_answer_has_the_policy(client, path):
    headers = client.get(path).headers
    assert headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert headers["X-Content-Type-Options"] == "nosniff"


def test_crawled_and_typed_text_stays_text(client, shop):
    url, typed = shop.url(HOSTILE), '"><script>alert(1)</script>\x1b[2J'
    found = client.get("/", q="самовар")
    assert found.texts(".hit h2") == [HOSTILE_TITLE]
    assert found.texts(".snippet mark") == ["самовар"]
    assert "<textarea>" in found.texts(".snippet")[0]
    for reply in (
        found,
        client.get("/", q=typed, host=typed),
        client.get("/clusters"),
        client.get("/clusters", host=typed),
        client.get("/cluster", url=url, via=typed),
        client.get("/why", url=url),
        client.get("/why", url=typed),
        client.get("/why", url="javascript:alert(1)"),
        client.get("/why", url=url, other=shop.url("/teapot")),
        client.get("/text", url=url),
        client.get("/text", url=typed),
        client.get("/urls"),
        client.get("/audit"),
    ):
        assert [script.html for script in reply.select("script")] == [OWN_SCRIPT]
        assert not reply.select("textarea, [onerror], [style], [href^=javascript]")
        assert not re.search("[\x1b\u202e]", reply.text)


def test_a_download_holds_no_formula(client):
    for path in ("/clusters.csv", "/urls.csv"):
        titles = {row["title"] for row in csv.DictReader(io.StringIO(client.get(path).text))}
        assert f"'{HOSTILE_TITLE}" in titles
