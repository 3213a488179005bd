from itertools import permutations

import pytest

from onefold.search.visitors.rates import GuessLimit, RateLimit, client_names


def addresses(peer, headers, proxies):
    return [name.rpartition(" ")[2] for name in client_names(peer, headers.get, proxies)]


def test_a_client_has_a_minutes_requests_and_earns_them_back():
    limit = RateLimit(7)
    assert [limit.wait(["a"], 1000.3) for _ in range(7)] == [0] * 7
    assert limit.wait(["a"], 1000.3) == pytest.approx(60 / 7)
    assert limit.wait(["b"], 1000.3) == 0
    assert [limit.wait(["a"], 1010) > 0 for _ in range(2)] == [False, True]
    assert [limit.wait(["a"], 9000) > 0 for _ in range(8)] == [False] * 7 + [True]


def test_zero_is_no_limit():
    limit = RateLimit(0)
    assert not any(limit.wait(["a"], 1) for _ in range(1000))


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
    assert addresses(peer, {"X-Forwarded-For": forwarded_for}, proxies) == [client]


@pytest.mark.parametrize(
    ("headers", "client"),
    [
        ({"X-Real-IP": ["192.0.2.7"]}, "192.0.2.7"),
        ({"Forwarded": ["for=198.51.100.1, by=10.0.0.1;For=192.0.2.7;proto=https"]}, "192.0.2.7"),
        ({"Forwarded": ['for="[2001:db8::5]:4711"']}, "2001:db8::/64"),
    ],
)
def test_a_proxy_may_name_the_client_in_other_headers(headers, client):
    assert addresses("127.0.0.1", headers, 1) == [client]


@pytest.mark.parametrize(("set_by_proxy", "made_up"), list(permutations(("X-Real-IP", "X-Forwarded-For"))))
def test_a_made_up_header_neither_dodges_the_limit_nor_uses_up_anothers(set_by_proxy, made_up):
    limit = RateLimit(2)

    def is_refused(headers):
        return limit.wait(client_names("127.0.0.1", headers.get, 1), 0) > 0

    claims = ["192.0.2.9", "192.0.2.9", "192.0.2.10", "nonsense"]
    refused = [is_refused({set_by_proxy: ["192.0.2.7"], made_up: [each]}) for each in claims]
    assert refused == [False, False, True, True]
    assert not is_refused({set_by_proxy: ["192.0.2.9"]})


def test_the_address_of_a_cdn_is_not_counted_as_one_client():
    headers = {"X-Forwarded-For": ["192.0.2.7, 198.51.100.1"], "X-Real-IP": ["198.51.100.1"]}
    assert addresses("127.0.0.1", headers, 2) == ["192.0.2.7"]


def test_guesses_are_limited_even_from_ever_new_addresses():
    limit = GuessLimit()
    for _ in range(10):
        assert limit.wait(["a"], 0) == 0
        limit.note_wrong(["a"], 0)
    assert (limit.wait(["a"], 0), limit.wait(["b"], 0), limit.wait(["a"], 6)) == (6, 0, 0)
    for n in range(90):
        limit.note_wrong([str(n)], 0)
    assert limit.wait(["b"], 0) > 0
