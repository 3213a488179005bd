"""Which differences count, and what explains the others."""

from datetime import UTC, datetime

import pytest

from onefold.crawler.content.formats.plaintext import document_of_text
from onefold.dedup.same.alignment import Side
from onefold.dedup.same.compare import Claim, differences
from onefold.dedup.same.key import Wording
from onefold.dedup.urls.keys import site_of
from tests.changes import EXPLAINED, SUBSTANCE, UNEXPLAINED, row
from tests.crawler.content.pages import document_of
from tests.site import html, prose

BEFORE, AFTER = prose("before"), prose("after")
HERE, THERE, ELSEWHERE = "http://acme.test/a", "http://acme.test/b", "http://wire.test/c"
NOON = datetime(2026, 3, 1, 12, tzinfo=UTC).timestamp()


def page(middle="", top="", end="", **parts):
    return html(f"</p>{top}<p>{BEFORE}</p>{middle}<p>{AFTER}</p>{end}<p>", **{"title": "Kettle", **parts})


def side(markup, url, time=NOON):
    return Side(Wording(document_of(markup), url, time), [site_of(url)], [])


def explanations(first, second, url=THERE, claim=Claim.NONE):
    """None among them means that a difference counts."""
    return {each.explanation for each in differences(side(first, HERE), side(second, url), claim)}


def cases(*tables):
    return [change for table in tables for changes in table.values() for change in changes]


@pytest.mark.parametrize("change", cases(SUBSTANCE, UNEXPLAINED), ids=str)
def test_a_difference_counts_either_way_round(change):
    first, second = (side(page(each), url) for each, url in zip(change, (HERE, THERE), strict=True))
    assert first.wording.key != second.wording.key
    assert first.token_hash != second.token_hash
    assert differences(first, second)[0].explanation is None
    assert differences(second, first)[0].explanation is None


@pytest.mark.parametrize("place", ["middle", "top", "end"])
def test_no_replacement_is_explained_by_another_site_or_a_claim(place):
    for change in (each for each in cases(SUBSTANCE) if each[0] not in ("", "<pre>make</pre>")):
        first, second = (page(**{place: each}) for each in change)
        assert None in explanations(first, second, ELSEWHERE), change
        assert None in explanations(first, second, claim=Claim.CANONICAL), change


@pytest.mark.parametrize(("kind", "change"), [(k, each) for k in EXPLAINED for each in EXPLAINED[k]], ids=str)
def test_what_explains_a_difference(kind, change):
    assert explanations(*map(page, change)) == {kind}


def test_noise_hides_nothing_beside_it():
    first, second = (page(f"<p>{n} views · Holds {n} litres · Updated {n} May 2024</p>") for n in (2, 3))
    assert differences(side(first, HERE), side(second, THERE)) == [("Holds 2 litres", "Holds 3 litres", None)]


@pytest.mark.parametrize(
    ("line", "is_noise"),
    [
        ("Kello on 12:0{}:07", True),
        ("Frissítve 2026.03.01 17:3{}:07", True),
        ("Winner: 2:03:4{}", False),
        ("Frissítve 2026.02.01 12:0{}:07", False),
        ("Starts 2026-03-01 1{}:30:00", False),
    ],
)
def test_a_clock_is_noise_only_if_it_shows_the_time_of_its_capture(line, is_noise):
    first, second = (side(page(f"<p>{line.format(n)}</p>"), HERE, NOON + 60 * n) for n in (0, 1))
    assert (first.wording.key == second.wording.key) == is_noise


def test_a_page_may_print_its_own_address_and_session_but_no_other_word_of_its_url():
    def found(line, *urls):
        first, second = (side(page(f"<p>{line.format(value)}</p>"), url.format(value)) for url, value in urls)
        return {each.explanation for each in differences(first, second)}

    assert found("From http://acme.test/{}", *(("http://acme.test/{}", n) for n in "ab")) == {"address"}
    assert found("Istunto {}", *((HERE + "?sid={}", n * 8) for n in "12")) == {"noise"}
    assert found("Held in {}", *(("http://acme.test/{}", n) for n in ("leeds", "york"))) == {None}
    assert found("Fits part {}", *(("http://acme.test/{}", n) for n in ("44711", "44712"))) == {None}


@pytest.mark.parametrize(
    ("first", "second", "is_reprint"),
    [
        (page(f"<p>{prose('cut', 24)}</p>"), page(), True),
        (page("<h2>Caveats</h2>"), page(), True),
        (page("<dl><dt>Lid</dt><dd>The lid lifts off.</dd></dl>"), page("<p>The lid lifts off.</p>"), True),
        (page("<p>No experience is needed.</p>"), page(), False),
        (page("<p>Температура: −15 °C</p>"), page(), False),
        (page(top="<p>By Ann Lee</p>"), page(top="<p>By Bob Ray, 3 May 2024</p>"), True),
        (page(title="Harbour reopens"), page(title="Boats are back at last"), True),
        (page(title="5.4. Kettles"), page(title="Kettles"), True),
        (page(title="The appeal is allowed"), page(title="The appeal is dismissed"), False),
        (page(title="控訴は棄却された"), page(title="控訴は認容された"), False),
        (page(top="<p>Leeds</p>"), page(top="<p>Bristol</p>"), False),
        (page(top="<p>Leeds</p>"), page(end="<p>Bristol</p>"), False),
        (page("<p>It is dry. It has nuts. It is red.</p>"), page("<p>It is dry. It is red.</p>"), False),
        (page("<pre>make\nmake check</pre>"), page("<pre>make</pre>"), False),
        (page(row("Oak", "12", "30")), page(row("Oak", "30", "12")), False),
    ],
)
def test_what_a_reprint_may_change(first, second, is_reprint):
    assert (None not in explanations(first, second, ELSEWHERE)) == is_reprint
    assert None in explanations(first, second)


@pytest.mark.parametrize("claim", [Claim.CANONICAL, Claim.PRESENTATION])
def test_the_site_vouches_only_for_lines_around_the_text(claim):
    line = "<p>Printed for personal use.</p>"
    assert None not in explanations(page(end=line), page(), claim=claim)
    assert None in explanations(page(line), page(), claim=claim)
    assert None in explanations(page(end=line), page(), "http://acme.test/de/a", claim)


@pytest.mark.parametrize(
    "markup",
    [
        "<time>{}</time>",
        "<header><p>{}</p></header>",
        "<aside><dl><dt>Where</dt><dd>{}</dd></dl></aside>",
        '<script type="application/ld+json">{{"@type":"Event", "name":"Kettle", "location":"{}"}}</script>',
    ],
)
def test_all_that_a_page_says_of_its_subject_counts(markup):
    assert None in explanations(*(page(top=markup.format(town)) for town in ("Leeds", "Bristol")))


def test_a_title_counts_unless_it_only_adds_the_name_of_the_site():
    def titled(title):
        return page(title=title, heading="Kettle")

    assert None in explanations(titled("Kettle, red"), titled("Kettle, blue"))
    assert None in explanations(titled("Kettle"), titled("Kettle | withdrawn"))
    assert None not in explanations(titled("Kettle"), titled("Kettle | Acme"))


def test_a_footer_under_the_text_counts_and_the_sites_does_not():
    def bare(own, sites):
        text = f"<h1>Recall</h1><p>{BEFORE}</p><p>{AFTER}</p><footer>Helpline {own}</footer>"
        return f"<title>Recall</title><div>{text}</div><footer>Served at {sites}</footer>"

    assert None in explanations(bare(1, 1), bare(2, 1))
    assert explanations(bare(1, 1), bare(1, 2)) == set()


def test_a_line_of_signs_counts_in_plain_text():
    first, second = (Wording(document_of_text(f"{BEFORE}\n{line}\n{AFTER}"), HERE, NOON) for line in "}]")
    assert first.key != second.key


def test_another_order_explains_no_added_line():
    assert None in explanations(page("<p>It is free.</p>"), page(), claim=Claim.ORDER)
