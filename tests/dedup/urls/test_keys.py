import json

import pytest

from onefold.dedup.urls.keys import (
    host_of,
    name_and_port,
    origin_of,
    parse_host,
    parse_url,
    path_of,
    readings_of,
    resolve,
    route_of,
    seen_key,
    site_of,
)
from onefold.store.errors import UsageError


@pytest.mark.parametrize(
    ("href", "url"),
    [
        ("../c#part", "http://site.test/c"),
        (" \n/x y\t", "http://site.test/x%20y"),
        ("\\\\other.test\\d", "http://other.test/d"),
        ("HTTPS://Bücher.test:443", "https://xn--bcher-kva.test/"),
        ("//ann:secret@other.test/@me?to=a@b", "http://other.test/@me?to=a@b"),
        ("?z=1&a=%2f&print", "http://site.test/a/b?z=1&a=%2f&print"),
        ("http://0x7f.1/", "http://127.0.0.1/"),
        ("javascript:go()", None),
        ("file:///etc/hosts", None),
        ("http://[your-server/", None),
    ],
)
def test_links_resolve_as_in_a_browser(href, url):
    assert resolve("http://site.test/a/b", href) == url


def test_the_seen_key_unifies_only_spellings_of_one_resource():
    assert seen_key("http://s.test/%7eann/caf%c3%a9?%41=1") == "http://s.test/~ann/caf%C3%A9?A=1"
    for path in ("/room%2312", "/sale-50%25", "/a%2Fb", "/salt_%26_pepper", "/a?", "/A//b/?z&a", "/%%34%31"):
        assert seen_key(f"http://s.test{path}") == f"http://s.test{path}"


def test_the_parts_of_a_url():
    url = "https://www.s.test:8480/a/b?c=/d"
    assert origin_of(url) == origin_of(origin_of(url)) == "https://www.s.test:8480"
    assert (host_of(url), site_of(url), path_of(url)) == ("www.s.test:8480", "s.test:8480", "/a/b?c=/d")
    assert name_and_port(url) == ("www.s.test", 8480)
    assert name_and_port("http://[::1]/") == ("[::1]", 80)
    assert (origin_of("http://a/b"), path_of("http://a/b")) == ("http://a", "/b")


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("example.com", "https://example.com/"),
        (" Example.COM/docs#top\r\n", "https://example.com/docs"),
        ("example.com:443/a", "https://example.com/a"),
        ("example.com:80", "http://example.com/"),
        ("example.com:8080?q=1", "http://example.com:8080/?q=1"),
        ("example.com/go?to=http://a@b.test/", "https://example.com/go?to=http://a@b.test/"),
        ("127.0.0.1:8000", "http://127.0.0.1:8000/"),
        ("127.0.0.1", "http://127.0.0.1/"),
        ("[::1]:8000/a", "http://[::1]:8000/a"),
        ("localhost:8000", "http://localhost:8000/"),
        ("localhost", "http://localhost/"),
        ("wiki", "https://wiki/"),
        ("//example.com/a", "https://example.com/a"),
        ("<HTTP://example.com>", "http://example.com/"),
        ("bücher.example", "https://xn--bcher-kva.example/"),
    ],
)
def test_urls_as_users_type_them(typed, url):
    assert parse_url(typed) == url


@pytest.mark.parametrize(
    "typed",
    [
        *("", "not a url", "http://", "/docs", "./seeds.txt", "42", "a,b", "http://[x/", "\udcff"),
        *("htp://example.com", "ftp://example.com", "mailto:a@b.test", "http//example.com", "C:\\seeds"),
        *("example.com:99999", "example.com:port", "example.com:0", "https:/", "\x1b[2J"),
    ],
)
def test_a_bad_url_gets_one_plain_line(typed):
    with pytest.raises(UsageError) as caught:
        parse_url(typed)
    assert str(caught.value).isprintable()


@pytest.mark.parametrize("typed", ["https://ann:hunter2@example.com/", "ann:hunter2@example.com"])
def test_a_password_in_a_url_is_refused_and_not_repeated(typed):
    with pytest.raises(UsageError, match="password_env") as caught:
        parse_url(typed)
    assert "hunter2" not in str(caught.value)


def test_a_bare_url_may_have_either_scheme():
    assert readings_of("example.com/a") == ["https://example.com/a", "http://example.com/a"]
    assert readings_of("example.com:81") == ["http://example.com:81/", "https://example.com:81/"]
    assert readings_of("https://example.com") == ["https://example.com/"]


def test_hosts_as_users_type_them():
    assert parse_host("WWW.Example.com:8080") == "www.example.com:8080"
    assert parse_host("https://example.com/") == parse_host("example.com:80") == "example.com"
    with pytest.raises(UsageError, match="has a path"):
        parse_host("example.com/docs")


def test_the_web_platform_cases(shared):
    entries = json.loads((shared / "formats/url/urltestdata.json").read_bytes())
    cases = [case for case in entries if isinstance(case, dict)]
    resolved = 0
    for case in cases:
        url = resolve(case["base"] or "about:blank", case["input"])
        if case.get("protocol") in ("http:", "https:"):
            # One deliberate difference: credentials are dropped, like the fragment.
            path = case["href"].partition("#")[0].split("/", 3)[3]
            assert url == f"{case['protocol']}//{case['host']}/{path}", case
            assert resolve(url, url) == url
            assert seen_key(seen_key(url)) == seen_key(url)
            resolved += 1
        else:
            assert url is None, case
    assert (len(cases), resolved) == (888, 244)


@pytest.mark.parametrize(
    ("fragment", "route"),
    [
        ("#/text/difflib", "#/text/difflib"),
        ("#!/a?b=1", "#!/a?b=1"),
        ("#!key=value", "#!key=value"),
        ("#/café au lait", "#/caf%C3%A9%20au%20lait"),
        ("#/a#part", "#/a"),
        *((anchor, "") for anchor in ("", "#", "#section", "#a/b", "#/", "#!", "#!/", "#:~:text=a")),
    ],
)
def test_a_route_is_part_of_a_url_and_an_anchor_is_not(fragment, route):
    assert route_of(f"/app/{fragment}") == route
    assert seen_key(parse_url(f"http://site.test/app/{fragment}")) == f"http://site.test/app/{route}"
