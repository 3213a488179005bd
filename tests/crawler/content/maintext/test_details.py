import json

import pytest

from onefold.store.documents import markup_of, unpack_document
from tests.crawler.content.pages import document_of, links_of, reading_of
from tests.site import prose

WHEN = "13 June 2027, Leeds"
LINKS = "".join(f"<li><a href=/{n}>Other evening {n}</a> {n} May</li>" for n in range(1, 5))
SITE = "<title>Open evening</title><header><a href=/>College</a></header>{}<footer>Open all year</footer>"
H1 = "<h1>Open evening</h1>"


@pytest.mark.parametrize("story", [prose("short", 30), prose("long", 400)], ids=["short", "long"])
@pytest.mark.parametrize(
    "wrapper", ["{}", "<main>{}</main>", "<article>{}</article>", "<main><article>{}</article></main>"]
)
@pytest.mark.parametrize(
    "layout",
    [
        "{h1}<time>{when}</time>{text}",
        "<div>{when}</div><div>{h1}{text}</div>",
        "<header>{h1}<p class=meta>{when}</p></header>{text}",
        "<header><p>{when}</p>{h1}</header>{text}",
        "{h1}<aside><dl><dt>When<dd><a href=/june>{when}</a></dl></aside>{text}",
        "{h1}{text}<aside><p>{when}</p><h2>More</h2><ul>{links}</ul></aside>",
        "{h1}{text}<div class=sidebar>{when}</div>",
        "{h1}{text}<div class=post-meta>{when}</div>",
        "{h1}<figure><figcaption>{when}</figcaption></figure>{text}",
    ],
)
def test_what_stands_with_the_content_is_main_text_or_a_detail(story, wrapper, layout):
    text = f"<div class=entry-content><p>{story}</p></div>"
    document = document_of(
        SITE.format(wrapper.format(layout.format(h1=H1, when=WHEN, text=text, links=LINKS)))
    )
    said = [*document.blocks, *document.details]
    assert said.count(WHEN) == 1
    assert set(said) <= {"Open evening", "When", WHEN, story}
    assert WHEN not in document.other


@pytest.mark.parametrize(
    "layout",
    [
        "<div class=hero>{h1}<div><p>{when}</p></div></div><main>{text}</main>",
        "<div class=hero><p>{when}</p>{h1}</div><main>{text}</main>",
        "<article>{h1}{text}<footer>{when}</footer></article>",
    ],
)
def test_details_at_the_edge_of_the_content(layout):
    markup = layout.format(h1=H1, when=WHEN, text=f"<p>{prose('story')}</p>")
    assert document_of(SITE.format(markup)).details == [WHEN]


def test_what_belongs_to_the_site_or_to_other_pages_is_no_detail():
    document = document_of(
        f"""<main>{H1}<p>{prose("story")}</p><aside><div class=ad>Buy tea</div><nav>Up</nav>
        <p>We use cookies. Accept?</p><div><h3><a href=/b>Workshop</a></h3><p>In May</p></div>
        <div><h3><a href=/c>Fair</a></h3><p>In July</p></div>
        <button>Share</button></aside></main><aside>Tip of the day</aside>"""
    )
    assert document.details == []
    assert all(word in document.other for word in ("tea", "cookies", "Workshop", "Tip"))


@pytest.mark.parametrize(
    "beside",
    [
        "<div class=ad-location>Leeds</div>",
        "<aside><p class=clock>Leeds</p></aside>",
        "<aside><h3><a href=/hall>The hall</a></h3><p>Leeds</p></aside>",
        "<aside>Dinner is served at 18:30 in Leeds</aside>",
    ],
)
def test_what_only_resembles_furniture_is_a_detail(beside):
    assert "Leeds" in document_of(f"<main>{H1}<p>{prose('story')}</p>{beside}</main>").details[-1]


def test_structured_data_of_the_subject():
    event = {
        "@type": "Event",
        "startDate": "2027-06-13",
        "url": "https://site.test/june",
        "dateModified": "2026-01-01",
        "location": {"name": "Leeds \ud83d"},
        "offers": [{"price": 1.5, "availability": "https://schema.org/SoldOut"}],
    }
    graph = json.dumps({"@graph": [{"@type": "WebSite", "name": "College"}, event]})
    document = document_of(
        f"""<script type=application/ld+json>{graph}</script><script type=application/ld+json>{{</script>
        <main>{H1}<meta itemprop=duration content=PT2H><p>On <time datetime=2027-06-13>Sunday</time></main>
        <footer><time datetime=2026-01-01>Today</time></footer>"""
    )
    assert {name: value.strip() for name, value in document.data} == {
        "startDate": "2027-06-13",
        "location.name": "Leeds",
        "offers.price": "1.5",
        "offers.availability": "SoldOut",
        "duration": "PT2H",
        "time": "2027-06-13",
    }


def test_quoted_blocks():
    document = document_of(f"<main>{H1}<blockquote>Is it?</blockquote><p>Yes</p><pre>&gt; No\nIt is</pre>")
    assert [document.blocks[at] for at in document.quoted] == ["Is it?", "> No"]


def test_markup_for_the_audit():
    markup = markup_of(
        document_of(
            """<base href=/b/><link rel=alternate hreflang=de href=/de/><nav id=top><a href=x#y>X</a></nav>
            <main><h1>A</h1><a name=old></a><a href=#>Up</a><img src=a.png><img src=b.png alt></main>"""
        )
    )
    assert (markup.base, markup.ids, markup.fragment_links) == ("/b/", ["top", "old"], ["x#y"])
    assert (markup.images, markup.images_without_alt) == (["a.png", "b.png"], ["a.png"])
    assert (markup.h1_count, markup.alternates) == (1, [("de", "/de/")])


@pytest.mark.parametrize("holder", ["nav", "pre", "video", "time", "div data-pagefind-ignore"])
def test_ids_images_and_controls_are_found_in_elements_that_are_read_whole(holder):
    inner = "<b id=inner onclick=\"location='/next'\">Go</b><img src=a.png>"
    reading = reading_of(f"<main>{H1}<p>Text</p><{holder}>{inner}</{holder.split()[0]}></main>")
    markup = markup_of(unpack_document(reading.packed_document))
    assert (markup.ids, markup.images, list(links_of(reading))) == (["inner"], ["a.png"], ["/next"])


def test_a_chosen_variant_is_data_and_a_sort_order_is_not():
    menus = "<select name=size><option>S<option selected>XL</select><select name=sort><option selected>Price"
    assert document_of(f"<main>{H1}<p>Shirts</p><form>{menus}</select></form>").data == [("size", "XL")]


@pytest.mark.parametrize(("tag", "asks"), [("main", True), ("footer", False)])
def test_a_page_that_asks_for_an_account(tag, asks):
    markup = f"{H1}<p>Text</p><{tag}><form method=POST><input type=email></form></{tag}>"
    assert markup_of(document_of(markup)).asks_for_account is asks


def test_a_box_within_a_text_that_has_no_h1_is_a_detail():
    text = f"<h2>Woks</h2><p>{prose(1)}</p><div class=sidebar>Dry it</div><p>{prose(2)}</p>"
    assert document_of(text).details == ["Dry it"]


def test_a_ticked_box_in_the_sites_menu_is_no_mark_though_the_text_has_its_label():
    box = "<input type=checkbox checked><label>Commands</label>"
    assert document_of(f"<nav>{box}</nav><main>{H1}<p>Commands</p></main>").data == []
    assert document_of(f"<main>{H1}<p>{box}</p></main>").data == [("ticked", "Commands")]
