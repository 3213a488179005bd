import struct
from itertools import product

import pytest

from onefold.crawler.content.links import LinkRows
from onefold.dedup.urls.keys import resolve
from onefold.store.records import LinkFlag
from tests.crawler.content.pages import URL, anchors_of, links_of, reading_of


@pytest.mark.parametrize(
    ("href", "target"),
    [
        ("a", "/dir/a"),
        (" \n../a\tb#c ", "/ab"),
        ("?y=2", "/dir/page?y=2"),
        (" ?y=2", "/dir/page?y=2"),
        ("http:?y=2", "/dir/page?y=2"),
        ("\\a\\b", "/a/b"),
        ("//other.test", "http://other.test/"),
        ("/room%2312", "/room%2312"),
        ("/b?/topic/7/&amp;a&copy=1", "/b?/topic/7/&a&copy=1"),
    ],
)
def test_links_resolve_as_in_a_browser(href, target):
    assert list(links_of(reading_of(f'<a href="{href}">x</a>'))) == [target]


def test_bad_links_and_links_to_the_page_itself_are_skipped():
    hrefs = [
        "/one",
        "http://[your-server/",
        "mailto:a@b",
        "javascript:go()",
        "",
        "#top",
        URL,
        "page?x=%31",
        "/two",
    ]
    markup = "<a href>x</a><a name=x>x</a>" + "".join(f'<a href="{href}">x</a>' for href in hrefs)
    assert list(links_of(reading_of(markup))) == ["/one", "/two"]


def test_the_first_base_counts_wherever_it_stands():
    markup = "<base target=x><a href=a>x</a><a href=#top>x</a><base href=/new/><base href=/other/>"
    assert list(links_of(reading_of(markup))) == ["/new/a", "/new/"]
    assert list(links_of(reading_of("<base href='data:,'><a href=a>x</a>"))) == ["/dir/a"]


def test_a_query_is_sent_in_the_encoding_of_its_page():
    body = '<a href="/чай?q=чай&#9731;">x</a>'.encode("cp1251")
    reading = reading_of(body, media_type="text/html; charset=windows-1251")
    assert list(links_of(reading)) == ["/%D1%87%D0%B0%D0%B9?q=%F7%E0%E9%26%239731%3B"]


def test_every_kind_of_link():
    markup = """<link rel=next href=/next><link rel="alternate" hreflang=de href=/de>
        <link rel=stylesheet href=/css>
        <link rel=alternate type=application/atom+xml href=/feed><p>Oak</p>
        <!-- <a href=/commented> -->
        <nav><map><area href=/area></map><iframe src=/iframe></iframe><a href=/fr hreflang=fr>fr</a></nav>
        <div hidden><a href=/hidden>x</a></div><template><a href=/template>x</a></template><img src=/img>
        <footer><ul hidden><li><a href=/folded>x</a></ul></footer>"""
    reading = reading_of(markup, headers={"Link": '</es>; rel="alternate"; hreflang=es, </a,b>; REL=prev'})
    assert links_of(reading) == {
        **dict.fromkeys(("/next", "/a,b", "/area", "/iframe", "/hidden", "/folded"), LinkFlag.FURNITURE),
        **dict.fromkeys(("/de", "/es", "/fr"), LinkFlag.ALTERNATE),
        "/feed": LinkFlag.SITEMAP,
    }


def test_a_frameset_gives_its_frames():
    markup = "<frameset><frame src=/left><frame src=/right><noframes>Get frames</noframes></frameset>"
    assert list(links_of(reading_of(markup))) == ["/left", "/right"]


def test_a_target_gets_its_best_position_and_text():
    reading = reading_of(
        """<nav><a href=/a>Menu</a><a href=/c><img src=x alt="A  picture"></a></nav><main>
        <p><a href=/a#part>Part</a></p><p>Oak</p>
        <p><a href=/a>Whole\n page</a> <a href=/b>B</a><a href=/d></a></main>"""
    )
    assert links_of(reading) == {"/a": LinkFlag.LEAD, "/b": LinkFlag.MAIN, "/c": 0, "/d": LinkFlag.MAIN}
    assert anchors_of(reading) == {"/a": "Whole page", "/b": "B", "/c": "A picture", "/d": ""}
    hashes = dict(zip(links_of(reading), struct.unpack("<4I", reading.anchor_hashes), strict=True))
    assert [target for target, number in hashes.items() if not number] == ["/d"]


def test_nofollow_holds_only_if_every_link_to_a_target_says_so():
    markup = "<a href=/a rel='noopener NoFollow'>a</a><a href=/b rel=nofollow>b</a><a href=/b#x>b</a>"
    assert [flags & LinkFlag.NOFOLLOW for flags in links_of(reading_of(markup)).values()] == [
        LinkFlag.NOFOLLOW,
        0,
    ]


def test_too_many_links_cost_the_page():
    markup = "".join(f"<a href=/{number}>x</a>" for number in (1, 2, 3, 3))
    assert len(reading_of(markup, limits={"links_per_page": 3}).link_urls) == 3
    reading = reading_of(markup, limits={"links_per_page": 2})
    assert (reading.excluded, reading.link_urls) == ("limit", [])
    assert "crawl.limits.links_per_page" in reading.detail


def test_assets_of_a_page():
    markup = """<link rel=stylesheet href=/1><link rel="shortcut icon" href=/2><script src=/3></script>
        <style>@import "/4"; /* url(/no) */ p { background: URL( '/5' ); content: "url(/no)" }</style>
        <meta name=robots content=nofollow><nav><img src=/6 srcset="/7 2x,/8,a 640w, /9"></nav>
        <p style="background:url(/10)">Oak<img src="data:image/png;base64,AAAA"><svg><use href=#icon /></svg>
        <video src=/11 poster=/12><source src=/13><track src=/14></video><object data=/15></object>"""
    expected = [f"/{number}" for number in (1, 2, 3, 4, 5, 6, 7, "8,a", 9, 10, 11, 12, 13, 14, 15)]
    assert links_of(reading_of(markup, assets=True)) == dict.fromkeys(expected, LinkFlag.ASSET)
    assert links_of(reading_of(markup)) == {}


def test_assets_of_a_style_sheet():
    css = r"""@namespace url(http://www.w3.org/1999/xhtml); @import url("more.css") print;
        @font-face { src: url(../f\(1\).woff2) format("woff2"), url(f.eot?#iefix) }
        p { mask: url(#m); background: image-set("a.png" 1x, "b.png" 2x); content: "c.png" }"""
    reading = reading_of(css, media_type="text/css", role="asset", assets=True)
    expected = ["/dir/more.css", "/f(1).woff2", "/dir/f.eot?", "/dir/a.png", "/dir/b.png"]
    assert links_of(reading) == dict.fromkeys(expected, LinkFlag.ASSET)


def test_a_linked_document_that_is_also_embedded_stays_a_page():
    reading = reading_of(
        "<a href=/a.pdf>a</a><embed src=/a.pdf><a href=/b.png><img src=/b.png></a>", assets=True
    )
    assert [bool(flags & LinkFlag.ASSET) for flags in links_of(reading).values()] == [False, True]


def test_routes_are_pages_where_a_browser_will_render_them():
    hrefs = ("#/a", "#!/b", "#/", "#part", "#/here/now", "c#/d")
    markup = "".join(f"<a href='{href}'>x</a>" for href in hrefs)
    url = "http://site.test/app/#/here/now"
    assert list(links_of(reading_of(markup, url=url, render=True))) == [
        "/app/#/a",
        "/app/#!/b",
        "/app/",
        "/app/c#/d",
    ]
    assert list(links_of(reading_of(markup, url="http://site.test/app/"))) == ["/app/c"]


def test_a_link_that_other_pages_share_resolves_as_it_would_alone():
    pieces = ("../", "./", "/", "\\", "a", "..", " ", "?q", "%2e%2e/")
    for base in ("http://s.test/", "http://s.test/a//b/c?x=/y/", "https://s.test:8/a/b/"):
        links = LinkRows(base, 10)
        for href in map("".join, product(pieces, repeat=3)):
            assert links.resolve(href) == resolve(base, href), (base, href)
