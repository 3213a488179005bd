import csv
import io
import re
from urllib.parse import urlencode

import pytest

from onefold.search.settings import ServeSettings
from onefold.search.web.access import AccessPolicy
from onefold.search.web.server import all_routes
from tests.search.web.conftest import Client
from tests.search.web.shop import HOSTILE, HOSTILE_TITLE
from tests.site import prose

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
def test_a_server_is_exposed_off_loopback_or_under_a_public_name(address, public_hosts, exposed):
    assert AccessPolicy.of(ServeSettings(public_hosts=public_hosts), address, {}, "box").exposed is exposed


def test_the_token_comes_from_the_named_variable_or_is_made():
    access = AccessPolicy.of(ServeSettings(token_env="KEY"), "0.0.0.0", {"KEY": "sesame\n"}, "box")
    assert (access.is_token("sesame"), access.is_token("sésame"), access.is_token_made) == (
        True,
        False,
        False,
    )
    one, other = (
        AccessPolicy.of(ServeSettings(), "127.0.0.1", {"ONEFOLD_TOKEN": " "}, "box") for _ in range(2)
    )
    assert one.is_token_made and len(one.token) > 40 and one.token != other.token
    assert not one.is_token("")


def test_a_public_name_matches_its_punycode():
    access = AccessPolicy.of(
        ServeSettings(public_hosts=("Bücher.example", "straße.example:8443")), "::1", {}, "box"
    )
    assert access.knows_host("xn--bcher-kva.example") and access.knows_host("xn--strae-oqa.example:8443")


def test_the_names_of_an_exposed_server():
    access = AccessPolicy.of(ServeSettings(public_hosts=("https://Search.Example/",)), "0.0.0.0", {}, "Box")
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


def test_without_the_token_a_local_server_is_read_only_and_hides_the_queries(client, shop):
    reader = client.stranger  # as behind a proxy that adds no header
    refused = pin(reader, shop)
    assert (refused.status, "token" in refused.text) == (403, True)
    assert (
        reader.post("/unlock", token="").status
        == pin(reader, shop, {"Authorization": "Bearer "}).status
        == 403
    )
    assert not reader.get("/cluster", url=shop.url("/kettle")).select("form[method=post]")
    assert reader.get("/", q="copper").select(".hit h2 a")[0].attrs["href"] == shop.url("/kettle")
    assert reader.get("/go", url=shop.url("/kettle")).status == 303
    assert reader.get("/queries").status == reader.get("/api/queries").status == 401
    assert not is_pinned(reader, shop) and not is_popular(reader, shop)


def open_to_strangers(client, **params):
    stranger, query = client.stranger, urlencode(params)
    return {
        prefix + route.path
        for route in all_routes()
        for prefix in ("", "/visitors")
        if not route.path.startswith("/static/")
        and stranger.send(route.method, f"{prefix}{route.path}?{query}").status not in (401, 403, 404)
    }


HARMLESS = {"/unlock", "/lock", "/health", "/robots.txt", "/widget.js"}
HARMLESS |= {"/visitors/health", "/visitors/robots.txt", "/visitors/widget.js"}


def test_an_exposed_server_shows_strangers_nothing(shop, start):
    client = start(AccessPolicy(exposed=True))
    assert open_to_strangers(client, url=shop.url("/kettle"), q="copper") == HARMLESS
    locked = client.stranger.get("/why", url="a.test")
    assert locked.headers["WWW-Authenticate"] == "Bearer"
    assert locked.select("input[name=back]")[0].attrs["value"] == "/why?url=a.test"


def test_a_local_server_locks_once_the_folder_holds_a_private_page(site, crawl, start, monkeypatch):
    monkeypatch.setenv("SECRET", "s3cret")
    client = start(allow_origins=("https://tea.example",))
    assert client.stranger.get("/api/urls").status == 200
    url = site.page("/", f"Salaries. {prose(1)}")
    crawl(url, config=f'[crawl.hosts."{site.host}"]\nheaders_env = {{X-Key = "SECRET"}}')
    assert {path for path in open_to_strangers(client, url=url) if "/visitors/" not in path} <= HARMLESS
    assert client.get("/api/search", q="salaries").json()["total"] == 1
    # What a named origin opens is what visitors get, even with the token.
    assert client.get("/api/search", {"Origin": "https://tea.example"}, q="salaries").json()["total"] == 0
    assert client.stranger.get("/visitors/api/search", q="salaries").json()["total"] == 0


def test_the_link_unlocks_a_browser_and_leaves_no_token_in_the_address(client, shop):
    reply = client.stranger.get("/clusters", token=client.token, host="a.test")
    assert (reply.status, reply.headers["Location"]) == (303, "/clusters?host=a.test")
    assert pin(client.stranger, shop, {"Cookie": reply.headers["Set-Cookie"].partition(";")[0]}).status == 303
    wrong = client.stranger.get("/", token="guessed")
    assert (wrong.status, wrong.headers["Set-Cookie"], "guessed" in wrong.text) == (403, None, False)


def test_wrong_guesses_are_slowed_down_and_lock_nobody_else_out(client):
    guesser = {"X-Forwarded-For": "192.0.2.7"}
    assert any(client.stranger.post("/unlock", guesser, token=n).status == 429 for n in range(100))
    assert client.get("/api/stats").status == 200


def test_a_token_unlocks_changes(shop, start):
    client = start(AccessPolicy(exposed=True, token="sesame")).stranger
    assert pin(client, shop).status == pin(client, shop, {"Authorization": "Bearer sesam"}).status == 403
    assert client.post("/unlock", token="sesam").status == 403
    cookie = client.post("/unlock", token="sesame").headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=Lax" in cookie and "sesame" not in cookie
    session = {"Cookie": cookie.partition(";")[0]}
    assert pin(client, shop, session | {"Sec-Fetch-Site": "same-site"}).status == 403
    owner = Client(client.port, "sesame")
    assert not is_pinned(owner, shop)
    assert pin(client, shop, session).status == 303
    assert is_pinned(owner, shop)
    bearer = {"Authorization": "Bearer sesame"}
    assert client.post("/api/overrides", bearer, kind="pin", url=shop.url(COPY), undo=1).json()["applied"]
    assert not is_pinned(owner, shop)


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
