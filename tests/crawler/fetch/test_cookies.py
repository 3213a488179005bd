import time

import pytest

from onefold.crawler.fetch.cookies import Jar, is_same_site, set_by
from onefold.crawler.messages import Response


@pytest.mark.parametrize(
    ("attributes", "url", "is_sent"),
    [
        ("", "https://www.example.com/shop/b", True),
        ("", "https://www.example.com/shop", True),
        ("", "https://www.example.com/shopping", False),
        ("Path=/", "https://sub.www.example.com/", False),
        ("Path=/; Domain=.Example.com", "https://other.example.com/", True),
        ("Path=/; Domain=com", "https://example.com/", False),
        ("Path=/; Domain=other.example", "https://other.example/", False),
        ("Path=/; Secure", "http://www.example.com/", False),
        ("Path=/; Max-Age=0", "https://www.example.com/", False),
        ("Path=/; Expires=Thu, 01-Jan-1970 00:00:01 GMT", "https://www.example.com/", False),
        ("Path=/; Expires=Thu, 01 Jan 1970 00:00:00 GMT; Max-Age=60", "https://www.example.com/", True),
        ("Path=/; Expires=Wed, 31 Dec 1969 23:59:59 GMT", "https://www.example.com/", False),
        ("Path=/; Expires=Thursday, 01-Jan-70 00:00:01 GMT", "https://www.example.com/", False),
        ("Path=/; Expires=Thu Jan  1 00:00:01 1970", "https://www.example.com/", False),
        ("Path=/; Expires=Tue, 01-Jan-69 00:00:01 GMT", "https://www.example.com/", True),
        ("Path=/; Expires=never", "https://www.example.com/", True),
    ],
)
def test_where_a_cookie_goes(attributes, url, is_sent):
    headers = [("Set-Cookie", f"a=1; {attributes}")]
    jar = Jar(set_by(Response("https://www.example.com/shop/a", time.time(), 200, headers=headers)))
    assert bool(jar.for_url(url)) == is_sent


@pytest.mark.parametrize(
    ("host", "domain", "sent_to"),
    [
        ("shop.example.co.uk", "co.uk", []),
        ("shop.example.co.uk", "example.co.uk", ["shop.example.co.uk", "example.co.uk"]),
        ("ann.github.io", "github.io", []),
        ("github.io", "github.io", ["github.io"]),
    ],
)
def test_no_cookie_is_shared_across_a_public_suffix(host, domain, sent_to):
    headers = [("Set-Cookie", f"a=1; Domain={domain}")]
    jar = Jar(set_by(Response(f"https://{host}/", time.time(), 200, headers=headers)))
    hosts = ["shop.example.co.uk", "example.co.uk", "other.co.uk", "ann.github.io", "github.io"]
    assert [each for each in hosts if jar.for_url(f"https://{each}/")] == sent_to


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("app.example.co.uk", "api.example.co.uk", True),
        ("localhost:3000", "localhost:8000", True),
        ("ann.github.io", "bob.github.io", False),
        ("wiki", "intranet", False),
        ("10.0.0.1", "10.1.0.1", False),
    ],
)
def test_which_hosts_have_one_owner(one, other, is_same):
    assert is_same_site(f"https://{one}/", f"https://{other}/") == is_same
