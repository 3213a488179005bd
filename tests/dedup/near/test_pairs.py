"""Pairs of pages from shops, newspapers, lists and bare templates, and the rule that decides each."""

import pytest

from onefold.dedup.clusters.comparison import compare
from onefold.dedup.urls.keys import find_url
from tests.dedup.arrivals import ingest, page_at
from tests.site import html, prose

STORY = prose("story", 400)
SHOP, WIRE = "http://shop.test", "http://wire.test"


def blocks(*texts):
    return "</p><p>".join(texts)


def story(*extra, title="Story", **parts):
    return html(blocks(STORY, *extra), title=title, **parts)


def divs(title, *texts):
    inner = "".join(f"<div>{text}</div>" for text in texts)
    return f'<title>{title}</title><div><a href="/">Home</a> <a href="/news">News</a></div><div>{inner}</div>'


def listing(number, pager="", items=4):
    rows = "".join(f"<li>{prose((number, item), 5)}</li>" for item in range(items))
    return html(f"{STORY}</p><ul>{rows}</ul><p>", title="News", footer=pager)


def product(name, **parts):
    return story(f"Our {name} ships today.", **parts)


def note(seed):
    return prose(seed, 8)


def canonical(url):
    return f'<link rel="canonical" href="{url}">'


def half_shared(name, **parts):
    return html(blocks(STORY, prose(name, 80)), **parts)


NEXT = '<a href="/more">Next »</a>'
NUMBERS = '<a href="/news">1</a> <a href="/news/2">2</a> <a href="/news/3">3</a>'

# fmt: off
PAIRS = {
    "another paragraph at the end": ("difference",
        f"{SHOP}/1", story(prose("ad", 20), footer=NEXT),
        f"{SHOP}/2", story(prose("other ad", 20), footer=NEXT)),
    "a print view with its own title": ("view",
        f"{SHOP}/a", story(title="Story | Acme", heading="Story"),
        f"{SHOP}/a?print", story("Print this.", title="Story (print)", heading="Story")),
    "a print view that says so in its heading": ("view",
        f"{SHOP}/a", story(),
        f"{SHOP}/a?print", story("Printed today.", title="Story (printer-friendly version)")),
    "a print view with no heading": ("view",
        f"{SHOP}/story", divs("Story", STORY),
        f"{SHOP}/print/story", divs("Print: Story", STORY, "Printed today.")),
    "a headline that names the reprinting paper": ("near",
        f"{SHOP}/a", story(title="Harbour reopens after storm"),
        f"{WIRE}/b", story("By Courier staff.", title="Courier exclusive: the boats are back")),
    "a reprint between templates of divs": ("near",
        f"{SHOP}/a", divs("Harbour reopens | Acme", "Harbour reopens", STORY),
        f"{WIRE}/b", divs("Boats are back | Wire", "Boats are back", STORY, "Agency copy.")),
    "a reprint in which each site names itself": ("near",
        f"{SHOP}/a", story("By Acme staff.", title="Story | Acme", heading="Story"),
        f"{WIRE}/b", story("From the Wire.", title="Wire: Story", heading="Story")),
    "a reprint between papers with pagers and notes of their own": ("difference",
        f"{SHOP}/a", story(*map(note, "abc"), title="Story | Acme", heading="Story", footer=NEXT),
        f"{WIRE}/b", story(*map(note, "xyz"), title="Story | Wire", heading="Story", footer=NEXT)),
    "dates under the heading": ("text",
        f"{SHOP}/a", html(f"</p><h2>Updated 3 May 2024</h2><p>{STORY}", title="Story"),
        f"{SHOP}/b", html(f"</p><h2>Updated 9 June 2025</h2><p>{STORY}", title="Story")),
    "two regions of one language": ("difference",
        f"{SHOP}/en-gb/a", story(prose("pounds", 20)),
        f"{SHOP}/en-us/a", story(prose("dollars", 20))),
    "a canonical behind a redirect": ("declared",
        f"{SHOP}/a", story(head=canonical("/a")),
        f"{SHOP}/b", half_shared("b", title="Story", head=canonical("/moved"))),

    "variants under one name": ("difference",
        f"{SHOP}/kettle?colour=red", story("Colour: red", title="Kettle"),
        f"{SHOP}/kettle?colour=blue", story("Colour: blue", title="Kettle")),
    "other answers behind the same questions": ("difference",
        f"{SHOP}/1", story(f"</p><div hidden><p>{prose('answers', 90)}</p></div><p>The end."),
        f"{SHOP}/2", story(f"</p><div hidden><p>{prose('others', 90)}</p></div><p>The end.")),
    "another price behind a click": ("difference",
        f"{SHOP}/1", story(f"</p><div hidden><p>{note('a')} Delivery costs £5.</p></div><p>The end."),
        f"{SHOP}/2", story(f"</p><div hidden><p>{note('a')} Delivery costs £9.</p></div><p>The end.")),
    "variants that the titles name": ("difference",
        f"{SHOP}/red", story("Colour: red", title="Kettle, red", heading="Kettle"),
        f"{SHOP}/blue", story("Colour: blue", title="Kettle, blue", heading="Kettle")),
    "products under one heading, one on a mirror": ("subject",
        f"{SHOP}/1", product("kettle", title="Kettle | Acme", heading="Details"),
        f"{WIRE}/2", product("toaster", title="Toaster | Mirror", heading="Details")),
    "products on two sites, of which one text names its own": ("difference",
        f"{SHOP}/1", product("kettle", title="Copper kettle"),
        f"{WIRE}/2", product("order", title="Copper toaster")),
    "the site's name as h1, and the product in the title": ("subject",
        f"{SHOP}/1", story("12.50", title="Kettle | Acme", heading="Acme"),
        f"{SHOP}/2", story("31.00", title="Toaster | Acme", heading="Acme")),
    "the site's name as h1 and title, and the product as h2": ("subject",
        f"{SHOP}/1", html(f"</p><h2>Kettle</h2><p>{STORY}", title="Acme"),
        f"{SHOP}/2", html(f"</p><h2>Toaster</h2><p>{STORY}", title="Acme")),
    "no heading, one title, and the product in the URL": ("subject",
        f"{SHOP}/kettle.html", divs("Acme", "Kettle", STORY),
        f"{SHOP}/toaster.html", divs("Acme", "Toaster", STORY)),
    "a wrong canonical among products with no heading": ("overlap",
        f"{SHOP}/1", half_shared("kettle", title="Kettle | Acme", heading=""),
        f"{SHOP}/2", half_shared("toaster", title="Toaster | Acme", heading="", head=canonical("/1"))),
    "a wrong canonical among products under one heading": ("overlap",
        f"{SHOP}/1", half_shared("kettle", title="Kettle", heading="Details"),
        f"{SHOP}/2", half_shared("toaster", title="Toaster", heading="Details", head=canonical("/1"))),
    "a list numbered in its path": ("pagination",
        f"{SHOP}/news", listing(1, NUMBERS),
        f"{SHOP}/news/2", listing(2, NUMBERS)),
    "a list with a cursor": ("pagination",
        f"{SHOP}/news", listing(1, NEXT),
        f"{SHOP}/news?after=c2Vjb25k", listing(2, '<a href="/news">Newer posts</a>')),
    "the short last page of a list": ("pagination",
        f"{SHOP}/news", listing(1),
        f"{SHOP}/news/page-2.html", listing(2, items=1)),
    "a list's next page on a mirror": ("pagination",
        f"{SHOP}/news?page=1", listing(1),
        f"{WIRE}/news?page=2", listing(2)),
    "translations that share their code": ("difference",
        f"{SHOP}/en/api", story(prose("english", 20)),
        f"{SHOP}/de/api", story(prose("german", 20))),
    "a translation beside the default language": ("difference",
        f"{SHOP}/api", story(prose("english", 20)),
        f"{SHOP}/api?lang=pt_BR", story(prose("portuguese", 20))),
}
# fmt: on


@pytest.mark.parametrize("case", PAIRS)
def test_the_rule_that_decides(folder, case):
    rule, first, first_markup, second, second_markup = PAIRS[case]
    moved = page_at(f"{SHOP}/moved", '<meta http-equiv="refresh" content="0; url=/a">')
    ingest(folder, [page_at(first, first_markup), page_at(second, second_markup), moved])
    with folder.tables() as tables:
        found = compare(tables, find_url(tables, first), find_url(tables, second))
    assert (found.rule, found.together) == (rule, rule in ("text", "near", "declared", "view"))
    assert (found.outcome == "variants") == (rule == "difference")
