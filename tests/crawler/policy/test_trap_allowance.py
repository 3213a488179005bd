"""What a kind of URL may still have, from its record alone."""

import pytest

from onefold.crawler.messages import Yield
from onefold.crawler.policy.traps import LaneKind, allowance, counts_as_barren, is_probe, is_too_small
from onefold.store.records import LaneRecord


def record(kind, shape="/", **counts):
    return LaneRecord("http://a.test", kind, shape, **counts)


def test_the_more_parameters_the_fewer_tries():
    kinds = [(LaneKind.SHAPE, "/s?a&b"), (LaneKind.POOL, "/s?a"), (LaneKind.POOL, "/s#")]
    assert [allowance(record(*kind, barren_streak=3), waiting=50) for kind in kinds] == [5, 13, 37]


def test_a_chain_is_followed_further_but_the_last_url_of_a_trap_is_no_chain():
    assert allowance(record(LaneKind.POOL, "/s?a", barren_streak=50), waiting=1) > 0
    assert allowance(record(LaneKind.POOL, "/s?a", barren_streak=50, stopped=9), waiting=1) < 0


def test_a_small_kind_is_judged_alone_once_it_was_fruitful():
    assert is_too_small(record(LaneKind.SHAPE, tried=2, barren_streak=2), waiting=3)
    assert not is_too_small(record(LaneKind.SHAPE, tried=2, barren_streak=1), waiting=3)
    assert not is_too_small(record(LaneKind.SHAPE, tried=2, barren_streak=2), waiting=30)


def test_only_what_fruitful_pages_link_to_is_probed():
    urls = [f"http://a.test/s?a={n}&b=1" for n in range(1000)]
    assert 30 < sum(is_probe(record(LaneKind.SHAPE), url) for url in urls) < 70
    assert not any(is_probe(record(LaneKind.POOLED), url) for url in urls)


@pytest.mark.parametrize(
    ("pool", "new_urls", "copies", "counts"),
    [("/a", 0, 1, False), ("/a", 2, 1, True), ("/a#", 0, 1, True), ("/a#", 2, 2, False), ("/a?", 0, 2, True)],
)
def test_what_cannot_go_on_for_ever_does_not_count(pool, new_urls, copies, counts):
    brought = Yield(False, new_urls, copies, is_sitemap=False, is_redirect=False)
    assert counts_as_barren(record(LaneKind.POOLED, pool=pool), brought) == counts
