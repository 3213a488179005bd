import pytest

from onefold.dedup.rules import trust
from onefold.dedup.rules.rewrites import proposal


def scope_and_pair(rule, path):
    pair = f"https://example.com{path}?branch=next", f"https://example.com{path}"
    return trust.scope_of(rule, pair[0], twin_links_to_it=False), pair


@pytest.mark.parametrize(("failures", "needed"), [(0, 4), (1, 4), (2, 8), (3, 12), (10, 12)])
def test_each_failure_of_a_parameter_rule_asks_more_pairs_elsewhere(failures, needed):
    rule = proposal("https://example.com/a?branch=next", "https://example.com/a")
    for directory in "abcdefghij"[:failures]:
        trust.note_counter_example(rule, *scope_and_pair(rule, f"/{directory}/file"))
    for n in range(needed):
        scope, pair = scope_and_pair(rule, f"/tree/file{n}")
        assert not trust.is_trusted(rule, scope) and rule.state != "active"
        trust.note_agreement(rule, scope, b"text %d" % n, pair)
    assert trust.is_trusted(rule, scope) and rule.state == "active"
