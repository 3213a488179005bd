import pytest

from onefold.search.visitors.rates import RateLimit, client_of


def test_a_client_has_a_minutes_requests_and_earns_them_back():
    limit = RateLimit(7)
    assert [limit.wait("a", 1000.3) for _ in range(7)] == [0] * 7
    assert limit.wait("a", 1000.3) == pytest.approx(60 / 7)
    assert limit.wait("b", 1000.3) == 0
    assert [limit.wait("a", 1010) > 0 for _ in range(2)] == [False, True]
    assert [limit.wait("a", 9000) > 0 for _ in range(8)] == [False] * 7 + [True]


def test_zero_is_no_limit():
    limit = RateLimit(0)
    assert not any(limit.wait("a", 1) for _ in range(1000))


@pytest.mark.parametrize(
    ("peer", "forwarded_for", "proxies", "client"),
    [
        ("127.0.0.1", [], 1, "127.0.0.1"),
        ("127.0.0.1", ["198.51.100.1, 192.0.2.7"], 1, "192.0.2.7"),
        ("10.0.0.2", ["198.51.100.1, 192.0.2.7:4711", "10.0.0.1"], 2, "192.0.2.7"),
        ("10.0.0.2", ["192.0.2.7"], 0, "10.0.0.2"),
        ("11.0.0.1", ["192.0.2.7"], 1, "11.0.0.1"),
        ("::ffff:127.0.0.1", ["[2001:db8::5]:80"], 1, "2001:db8::/64"),
        ("127.0.0.1", ["anything"], 1, ""),
    ],
)
def test_only_the_owners_proxies_are_believed(peer, forwarded_for, proxies, client):
    assert client_of(peer, forwarded_for, proxies) == client
