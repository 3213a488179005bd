import pytest

from onefold.store.archive.wayback import wayback_key


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("https://WWW2.Site.test:443/A//b/../c/?z=1&a#top", "test,site)/a/c?a&z=1"),
        ("http://me:secret@site.test:8080", "test,site:8080)/"),
        ("http://site.test/%2561%20b/é?%7E", "test,site)/a%20b/%c3%a9?~"),
        ("http://bücher.test./", "test,xn--bcher-kva)/"),
        (f"http://site.test/a;jsessionid={'0' * 32}?sid={'f' * 32}&b=1", "test,site)/a?b=1"),
        ("http://site.test/?sid=7", "test,site)/?sid=7"),
        ("http://[::1]:8080/", "::1:8080)/"),
    ],
)
def test_keys(url, key):
    assert wayback_key(url) == key


def test_the_published_pairs(shared):
    rows = [line.split("\t") for line in (shared / "formats/surt/pairs.tsv").read_text().splitlines()[1:]]
    assert len(rows) == 58
    assert [wayback_key(url) for url, _, _ in rows] == [key for _, key, _ in rows]
