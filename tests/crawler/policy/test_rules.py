"""Which URLs a rule samples, skips and fetches, given the pairs that were compared."""

import random

import pytest

from onefold.crawler.policy.rules import Agreement, TwinPair, pairs_needed, plan_for
from onefold.dedup.rules.rewrites import proposal

A = "http://a.test"


def rule_of(path, twin=None):
    return proposal(A + path, A + (twin or path.partition("?")[0]))


def settle(rule, paths, differing=(), *, linked=False, one_text=False):
    """Plans and answers round by round. Returns the paths that were fetched."""
    twins = {base: n for n, base in enumerate(sorted({path.partition("?")[0] for path in paths}), 1)}
    pairs = {}
    for n, path in enumerate(paths):
        twin = twins[path.partition("?")[0]]
        pairs[n] = TwinPair(n, A + path, twin, b"" if one_text else b"%d" % twin, linked)
    for _ in paths:
        if not (planned := plan_for(rule, list(pairs.values()))).sample:
            break
        for n in planned.sample:
            pairs[n] = pairs[n]._replace(
                outcome=Agreement.DIFFERED if paths[n] in differing else Agreement.AGREED
            )
    assert planned.skip | planned.fetch == {n for n in pairs if pairs[n].outcome == Agreement.UNFETCHED}
    return {path for n, path in enumerate(paths) if n not in planned.skip}


@pytest.mark.parametrize(
    ("path", "needed"),
    [("/p?ref=x", 5), ("/p/amp", 5), ("/copy/p", 30), ("/v2/p", 150), ("/3.11/p", 150), ("/de/p", 150)],
)
def test_mirrors_and_editions_tolerate_less(path, needed):
    rule = rule_of(path, "/p")
    assert len(settle(rule, [path.replace("/p", f"/p{n}") for n in range(200)])) == needed
    assert [pairs_needed(rule, differed) for differed in (1, 2)] == [4 * needed, 7 * needed]


def test_the_sample_does_not_depend_on_the_order():
    paths = [f"/p{n}?ref=x" for n in range(100)]
    shuffled = random.Random(1).sample(paths, len(paths))
    assert settle(rule_of(paths[0]), paths) == settle(rule_of(paths[0]), shuffled)


@pytest.mark.parametrize(
    ("seen", "asked", "linked", "is_skipped"),
    [
        ("/t/{}?ref=nav", "/t/99?ref=nav", False, True),
        ("/t/{}?ref=nav", "/u/99?ref=nav", False, False),
        ("/t/{}?lang=en", "/t/99?lang=de", False, False),
        ("/t/{}?page=1", "/t/3?page=2", True, False),
        ("/t/{}?page=1", "/t/3?page=2", False, False),
        ("/t/{}?page=2", "/t/99?page=2", True, False),
        ("/t/{}?page=2", "/t/99?page=3", False, True),
        ("/a{}?n=7", "/list?n=2", False, False),
        ("/t/{}/index.html?ref=nav", "/t/99/?ref=nav", False, True),
    ],
)
def test_a_rule_is_believed_only_where_it_held(seen, asked, linked, is_skipped):
    paths = [seen.format(n) for n in range(60)]
    assert (asked not in settle(rule_of(paths[0]), [*paths, asked], linked=linked)) == is_skipped


def test_a_failure_in_one_group_asks_more_of_the_others():
    good, bad = ([f"/{directory}/p{n}?v=x" for n in range(50)] for directory in "ab")
    fetched = settle(rule_of(good[0]), good + bad, differing=bad)
    assert (len(fetched.intersection(good)), len(fetched.intersection(bad))) == (10, 50)


def test_copies_of_one_text_prove_nothing():
    paths = [f"/p{n}?ref=x" for n in range(50)]
    assert len(settle(rule_of(paths[0]), paths, one_text=True)) == 50
