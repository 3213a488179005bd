"""What a URL's spelling tells."""

import pytest

from onefold.crawler.frontier.shapes import repeats, timed_shape
from onefold.crawler.predict.precedence import Precedence

LONG_BLOCK = "".join(f"/d{n}" for n in range(300))


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/a/a/", True),
        ("/x/lib/old/lib/old/y", True),
        (LONG_BLOCK * 2, True),
        ("/a/1/a/2/a/3", True),
        ("/s?q=1&q=2", True),
        ("/login?next=%2Flogin%3Fnext%3D%252Flogin%253Fnext", True),
        (LONG_BLOCK, False),
        ("/java/base/java/util", False),
        ("/a/b/c/a/b/d", False),
    ],
    ids=range(9),
)
def test_repeats(path, expected):
    assert repeats(f"http://a.test{path}") == expected


@pytest.mark.parametrize(
    ("path", "shape"),
    [
        ("/now?t=1798192256", "/now?t=*"),
        ("/now?_=1798192256123&a", "/now?_=*&a"),
        ("/now/1798192256.25/x", "/now/*/x"),
        ("/now?at=2030-06-01T10%3A15%3A00Z", "/now?at=*"),
        ("/item?id=17981922561", None),
        ("/day/2030-06-01", None),
    ],
)
def test_a_time_in_a_url(path, shape):
    assert timed_shape(f"http://a.test{path}") == shape


def test_the_address_below_the_earlier_seed_comes_first():
    roots = ["http://a.test/long/way/index.html", "http://a.test/"]
    precedence = Precedence(roots)
    roots.append("http://b.test/")
    urls = [
        "http://a.test/long/way/p",
        "http://a.test/p",
        "http://b.test/p",
        "https://c.test/p",
        "http://c.test/p",
    ]
    assert sorted(set(urls), key=precedence.key) == urls
