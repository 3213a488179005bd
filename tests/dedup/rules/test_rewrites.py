"""What a pair of URLs suggests, and what a rule makes of a URL."""

import pytest

from onefold.dedup.rules.fixed import FixedRules
from onefold.dedup.rules.groups import group_of, predictive_url
from onefold.dedup.rules.rewrites import proposal, reduce
from onefold.dedup.settings import DedupSettings

A, B = "http://a.test", "http://b.test"


@pytest.mark.parametrize(
    ("url", "twin", "other", "reduced"),
    [
        (f"{A}/p?id=1&ref=x", f"{A}/p?id=1", f"{A}/q?ref=y;id=2;z", f"{A}/q?id=2;z"),
        (f"{A}/p;s=1", f"{A}/p", f"{A}/q;s=2/r?a", f"{A}/q/r?a"),
        (f"{A}/p?a=1", f"{A}/p?b=1", f"{A}/q?b=2", f"{A}/q"),
        (f"{A}/p?b=1&a=1", f"{A}/p?a=1&b=1", f"{A}/p?z=2&a=1&z=1", f"{A}/p?a=1&z=2&z=1"),
        (f"{A}/p/amp", f"{A}/p", f"{A}/q/amp?x", f"{A}/q?x"),
        (f"{A}/p/amp", f"{A}/p", f"{A}/amp", None),
        (f"{A}/s/f00d4242/p", f"{A}/s/beef1717/p", f"{A}/s/0123abcd/q", f"{A}/s/q"),
        (f"{A}/s/f00d4242/p", f"{A}/s/beef1717/p", f"{A}/s/manual/q", None),
        (f"{B}/site/doc/p", f"{A}/doc/p", f"{B}/site/x/y", f"{A}/x/y"),
        (f"{B}/site/doc/p", f"{A}/doc/p", f"{B}/sites/x", None),
        (f"{A}/p?ref=x", f"{A}/p", f"{B}/p?ref=x", None),
    ],
)
def test_a_pair_suggests_a_rule(url, twin, other, reduced):
    assert reduce(proposal(url, twin), other) == reduced


@pytest.mark.parametrize(
    ("url", "twin"),
    [
        ("http://any.test:81/x?utm_source=a&id=1", f"{A}/x?id=1"),
        ("http://one.test:8080/x", f"{A}/x"),
        ("http://one.test/x", None),
        ("http://plain.test/x", f"{A}/x"),
        ("http://plain.test:81/x", None),
        ("http://old.test/x", "https://secure.test/x"),
        (f"{B}/brand/x?TRK_a=1", f"{A}/x"),
        (f"{B}/brand", f"{A}/"),
        (f"{B}/brandy", None),
        (f"{B}/x", None),
        (f"{B}/here/x", None),
        (f"{A}/x", None),
    ],
)
def test_the_users_entries(url, twin):
    settings = DedupSettings(
        ignore_params=("trk_*",),
        duplicate_hosts={
            "a.test": ("any.test", "one.test:8080", "plain.test:80"),
            "https://secure.test": ("old.test",),
        },
        address_pairs={
            f"{A}/": (f"{B}/brand",),
            f"{B}/here/": (f"{B}/there/",),
            f"{B}/there/": (f"{B}/here/",),
        },
    )
    found = FixedRules(settings, ()).twin_of(url)
    assert (found and found[0]) == twin


def test_a_fetched_copy_shares_its_twins_predictive_id():
    rules = [proposal(f"{A}/p?ref=x", f"{A}/p"), proposal(f"{B}/p", f"{A}/p")]
    for rule, copy in zip(rules, (f"{A}/p7?ref=x", f"{B}/p7"), strict=True):
        rule.state, rule.agreed = "active", {group_of(rule, copy): 30}
    assert predictive_url(f"{B}/p1?ref=x", rules) == f"{A}/p1"
    assert predictive_url(f"{A}/other/p1?ref=x", rules) == f"{A}/other/p1?ref=x"
