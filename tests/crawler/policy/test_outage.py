"""The verdict on a host, from its census alone."""

import pytest

from onefold.crawler.policy.outage import (
    NOTHING,
    Census,
    Loss,
    Symptom,
    SymptomKind,
    failing_sections,
    is_down,
)

NOTICE = Symptom(SymptomKind.NOTICE, "/")


def losses(numbers, symptom=NOTHING, **traits):
    return [Loss(number, symptom, b"%d" % number, **traits) for number in numbers]


def redirects(numbers, target):
    return losses(numbers, Symptom(SymptomKind.REDIRECT, target), is_redirect=True)


DOWN = {
    "most pages fail": Census(losses(range(6)), well=5),
    "notices and silence add up": Census(losses(range(3), NOTICE), silent=[7, 8, 9], well=5),
    "a page that was well fails too": Census(losses(range(2)), well=100, controls=[1]),
    "most of a sample fails": Census(losses(range(3)), well=1, sample=[1, 2, 9], unchecked=100),
    "one redirect for all": Census(redirects(range(8), "/parked"), well=1),
}
WELL = {
    "half are removed": Census(losses(range(5)), well=5, controls=[8, 9]),
    "a tiny site is cleared out": Census(losses(range(4))),
    "most of a sample is well": Census(losses(range(7)), well=2, sample=[6, 8, 9], unchecked=100),
    "each page is rewritten": Census([Loss(n, Symptom(NOTICE.kind, f"/{n}"), b"%d" % n) for n in range(9)]),
    "copies of one page change": Census([Loss(n, NOTICE, b"one") for n in range(9)], well=2),
    "the texts have moved": Census([Loss(n, NOTHING, b"") for n in range(9)], well=1),
    "pages are merged": Census([loss for n in range(4) for loss in redirects((n, n + 9), f"/{n}")], well=1),
}


@pytest.mark.parametrize("case", DOWN | WELL)
def test_a_host(case):
    assert is_down((DOWN | WELL)[case]) == (case in DOWN)


def test_a_section_is_five_different_pages_with_one_answer_that_is_not_meant_to_last():
    section = losses(range(5), NOTICE, is_temporary=True)
    assert failing_sections([*section, *losses(range(10, 20))]) == [section]
    assert failing_sections(section[:4]) == []
    assert failing_sections([loss._replace(content=b"one") for loss in section]) == []
