"""A fact keeps two pages of a site apart wherever it stands, and the site's own frame does not."""

import pytest

from onefold.dedup.same.compare import Claim
from onefold.dedup.same.key import Wording
from onefold.dedup.same.slots import changed_slots
from tests.crawler.content.pages import document_of
from tests.dedup.same.test_compare import AFTER, BEFORE, ELSEWHERE, HERE, NOON, explanations

LAYOUTS = ["<main>{}</main>", "<article>{}</article>", '<div id="content">{}</div>']
FACTS = [
    ("below", '<aside class="sidebar"><dl><dt>Pier</dt><dd>{}</dd></dl></aside>'),
    ("below", '<aside><dl><dt>Pier</dt><dd><a href="/piers">{}</a></dd></dl></aside>'),
    ("below", '<div class="sidebar"><ul><li><a href="/">Home</a></ul><div><b>Pier</b> {}</div></div>'),
    ("above", '<section class="hero banner"><span>Pier: {}</span></section>'),
    ("above", '<nav class="breadcrumb"><a href="/">Piers</a> › <span aria-current="page">{}</span></nav>'),
    ("above", '<header><nav aria-label="Breadcrumb"><ol><li><a href="/">Piers</a><li>{}</ol></nav></header>'),
    ("below", '<div class="sidebar"><div class="card"><div class="card-header">{}</div></div></div>'),
    ("inside", '<div class="cmp-text"><p>The boat leaves from the {} pier.</p></div>'),
    ("inside", "<button>Book from {}</button>"),
    ("inside", '<p><a href="/files/{}.pdf">Timetable</a></p>'),
    ("inside", '<img src="/maps/{}.png" alt="">'),
    ("inside", '<img src="/maps/{}.png" alt="Map">'),
    ("inside", '<iframe src="/video/{}"></iframe>'),
    ("inside", '<p>Open <i class="icon icon-{}"></i></p>'),
]
FRAMES = [
    ("above", '<nav class="breadcrumb"><a href="/">Home</a> › <a href="/pier">{}</a> › Ferry</nav>'),
    ("above", '<header><p>Signed in as {}</p><a href="/">Home</a></header>'),
    ("below", '<div class="sidebar"><ul><li><a href="/a">{}</a> (2)<li><a href="/b">More</a></ul></div>'),
    ("below", '<div class="sidebar"><div class="advert">Visit {}</div></div>'),
    ("below", '<div class="cookie-banner">We use cookies. <button>{}</button></div>'),
    ("below", '<div class="sidebar"><div class="related">Also from {}</div></div>'),
    ("inside", '<img src="/{}/map.png" alt="">'),
    ("inside", '<img src="/cache/4be0c91d77a25f3e08c6b1d94a7e20f5_{}.jpg" alt="The ferry">'),
    ("inside", '<a href="http://ads.test/"><img src="/{}.png" alt=""></a>'),
]


def page(layout=LAYOUTS[0], above="", inside="", below=""):
    content = layout.format(f"<h1>Ferry</h1><p>{BEFORE}</p>{inside}<p>{AFTER}</p>")
    return f'<title>Ferry</title><nav><a href="/">Home</a></nav>{above}{content}{below}<footer>Acme</footer>'


def pair(layout, place, markup):
    return [page(layout, **{place: markup.format(pier)}) for pier in ("North", "South")]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("place", "markup"), FACTS)
def test_a_fact_counts_wherever_it_stands(layout, place, markup):
    for claim in (Claim.NONE, Claim.CANONICAL, Claim.PRESENTATION):
        assert None in explanations(*pair(layout, place, markup), claim=claim)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("place", "markup"), FRAMES)
def test_the_sites_frame_is_not_compared(layout, place, markup):
    assert explanations(*pair(layout, place, markup)) == set()


@pytest.mark.parametrize("url", [ELSEWHERE, "http://acme.test/de/a"])
def test_another_site_or_language_has_a_template_of_its_own(url):
    assert explanations(*pair(LAYOUTS[0], *FACTS[0]), url) == {"template"}


@pytest.mark.parametrize("url", [HERE + "b", ELSEWHERE])
def test_a_line_under_a_heading_in_the_header_counts_between_sites_too(url):
    markup = (
        "<title>Ferry | Acme</title><header><h1>Ferry</h1><p>{} pier</p></header><section><p>{}</p></section>"
    )
    assert None in explanations(
        *(markup.format(pier, f"{BEFORE} {AFTER}") for pier in ("North", "South")), url
    )


def test_a_filter_in_a_sidebar_is_no_fact():
    markup = '<aside><dl><dt>Pier</dt><dd><input type="checkbox"> {} (9)</dd></dl></aside>'
    assert explanations(*pair(LAYOUTS[0], "below", markup)) == set()


def test_only_a_claim_explains_a_missing_sidebar():
    bare, full = page(), page(below="<aside>Cancelled today</aside>")
    assert explanations(bare, full) == {None}
    assert explanations(bare, full, claim=Claim.PRESENTATION) == {"template"}


def test_a_sidebar_is_no_part_of_the_pages_own_text():
    document = document_of(page(below="<aside>About the author</aside>"))
    assert (document.surroundings, document.details) == (["About the author"], [])


def test_a_line_that_rotates_in_a_sidebar_is_learned_and_excuses_no_detail():
    def wordings(place, lines, slots=frozenset()):
        pages = (page(**{place: f"<aside>{line}</aside>"}) for line in lines)
        return [Wording(document_of(each), HERE, NOON, slots) for each in pages]

    tips = "A stitch in time saves nine", "Many hands make light work"
    (slots,) = changed_slots(*(each.lines for each in wordings("below", tips)))
    assert len({each.key for each in wordings("below", tips, slots)}) == 1
    piers = "Sails from the north pier", "Sails from the south pier"
    assert len({each.key for each in wordings("inside", piers, slots)}) == 2


def test_a_canonical_does_not_explain_a_line_above_a_last_paragraph_of_few_characters():
    last = "<p>まだ使える品物は、リサイクルセンターで引き取れる場合があります。ご相談ください。</p>"
    first, second = (page(f"<main>{{}}{line}{last}</main>") for line in ("<p>雨の日も収集します。</p>", ""))
    assert None in explanations(first, second, claim=Claim.CANONICAL)


def test_another_order_explains_nothing_beside_the_items():
    first, second = (page(inside=f"<aside>Pier: {pier}</aside>") for pier in ("North", "South"))
    assert None in explanations(first, second, claim=Claim.ORDER)


def test_an_empty_cell_of_a_layout_is_no_difference():
    assert explanations(page("<table><tr><td></td><td>{}</td></tr></table>"), page()) == set()
