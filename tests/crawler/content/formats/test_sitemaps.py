import gzip

import pytest

from onefold.store.records import LinkFlag
from tests.crawler.content.pages import links_of, reading_of

SITEMAP = """
<?xml version="1.0" encoding="UTF-8"?><?xml-stylesheet href="s.xsl"?><!-- made by hand -->
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<url><image:image><image:loc>http://site.test/image</image:loc></image:image><loc>
    http://site.test/orphan
</loc><xhtml:link rel="alternate" hreflang="de" href="http://site.test/de"/></url>
<!-- <url><loc>http://site.test/commented</loc></url> -->
<url><loc>http://site.test/a?b=1&amp;c=2&copy=3</loc><lastmod>2020-01-01</lastmod></url>
<url><loc><![CDATA[http://site.test/d?e&amp;f]]></loc></url><url><loc></loc></url></urlset>"""
LISTED = dict.fromkeys(("/orphan", "/a?b=1&c=2&copy=3", "/d?e&amp;f"), LinkFlag.LISTED)
LISTED["/de"] = LinkFlag.LISTED | LinkFlag.ALTERNATE


@pytest.mark.parametrize("role", ["sitemap", "page"])
@pytest.mark.parametrize("media_type", ["application/xml", "text/html", "application/gzip", ""])
@pytest.mark.parametrize(
    "body", [SITEMAP, gzip.compress(SITEMAP.encode()), SITEMAP.encode("utf-16")], ids=range(3)
)
def test_a_sitemap_is_known_by_its_content(body, media_type, role):
    reading = reading_of(body, media_type=media_type, role=role)
    assert (reading.is_sitemap, reading.text, links_of(reading)) == (True, b"", LISTED)


def test_an_index_lists_sitemaps():
    index = "<s:sitemapindex><s:sitemap><s:loc>http://site.test/1.xml</s:loc></s:sitemap></s:sitemapindex>"
    assert links_of(reading_of(index)) == {"/1.xml": LinkFlag.SITEMAP}


def test_feeds_list_their_entries():
    rss = """<rss><channel><link>http://site.test/home</link>
        <item><link>http://site.test/1</link><guid>http://site.test/id</guid><source url="x">y</source></item>
        <item><description><![CDATA[<link>/no</link>]]></description><guid>http://site.test/2</guid></item>
        <item><guid isPermaLink="false">7bd204c6</guid></item></channel></rss>"""
    atom = """<feed xml:base="/blog/"><link href="/home"/>
        <entry><source><link href="/no"/></source><link rel="edit" href="/no"/><link href="1"/></entry>
        <entry xml:base="old/"><link rel='alternate' href='2'/></entry></feed>"""
    assert list(links_of(reading_of(rss))) == ["/1", "/2"]
    assert list(links_of(reading_of(atom))) == ["/blog/1", "/blog/old/2"]


def test_a_base_too_long_for_a_url_is_not_copied_into_every_entry():
    atom = f'<feed xml:base="{"a/" * 50_000}"><entry><link href="http://site.test/1"/></entry>'
    assert list(links_of(reading_of(f'{atom}<entry><link href="2"/></entry></feed>'))) == ["/1", "/dir/2"]


def test_a_list_of_urls_is_a_sitemap_only_where_one_is_expected():
    text = "\ufeffhttp://site.test/1\r\n\r\n  http://site.test/2 \r\nnot a URL"
    assert list(links_of(reading_of(text, media_type="text/plain", role="sitemap"))) == ["/1", "/2"]
    assert not reading_of(text, media_type="text/plain").is_sitemap


@pytest.mark.parametrize("body", ["<html><a href=/a>Not found</a>", "Not found", ""])
def test_a_catch_all_page_is_no_sitemap(body):
    reading = reading_of(body, role="sitemap")
    assert (reading.is_sitemap, reading.excluded, reading.link_urls) == (False, "type", [])


def test_entities_are_never_expanded():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    body = f"""<!DOCTYPE urlset [<!ENTITY e0 "ha">{entities}]><urlset>
        <url><loc>http://site.test/&e12;</loc></url><url><loc>http://site.test/fine</loc></url></urlset>"""
    assert list(links_of(reading_of(body))) == ["/fine"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_sitemap_past_the_limit_is_refused(pack):
    reading = reading_of(pack(SITEMAP.encode()), limits={"sitemap_bytes": len(SITEMAP) - 1})
    assert (reading.excluded, reading.link_urls) == ("limit", [])
    assert "crawl.limits.sitemap_bytes" in reading.detail


def test_crawler_commons_files(shared):
    expected = {
        "xmlSitemap.gz": 5,
        "sitemap.txt.gz": 5,
        "sitemap.txt": 2,
        "sitemap-with-bom.txt": 2,
        "sitemap.ns.xml": 2,
        "sitemap.badns.xml": 2,
        "sitemap-news.xml": 2,
        "sitemap-images.xml": 1,
        "hebdenbridgetimes-articles-sitemap.xml": 74,
        "sitemap-links.xml": 3,
        "sitemap-mobile.xml": 3,
        "sitemap-videos.xml": 3,
        "shinpaideshou-news-sitemap.xml": 3,
        "xmlRss_pubDate.xml": 7,
        "feed.rss": 3,
        "atom.xml": 1,
        "sitemap.index.xml": 15,
    }
    found = {}
    for name in expected:
        reading = reading_of((shared / "formats/sitemaps" / name).read_bytes(), media_type="", role="sitemap")
        kind = LinkFlag.SITEMAP if "index" in name else LinkFlag.LISTED
        found[name] = sum(bool(flags & kind) for flags in reading.link_flags)
    assert found == expected


@pytest.mark.parametrize(
    ("body", "targets", "fault"),
    [
        ("<urlset><url><loc>/a</loc></url><url><loc>/b", ["/a"], "cut short"),
        ("<urlset><url><location>/a</location></url></urlset>", [], "none of its entries"),
        ("<urlset><url><loc>/a</loc></url></urlset >\n<!-- cached -->", ["/a"], None),
        ('<s:urlset xmlns:s="http://www.sitemaps.org/schemas/sitemap/0.9"/>', [], None),
    ],
)
def test_a_garbled_sitemap_says_so_and_gives_what_it_can(body, targets, fault):
    reading = reading_of(body, media_type="text/xml", role="sitemap")
    assert list(links_of(reading)) == targets
    assert fault in reading.detail if fault else reading.detail is None


def test_a_feed_leads_to_its_older_entries():
    feed = '<feed><link rel="self" href="/f"/><link rel="next" href="/f?p=2"/>'
    feed += '<entry><link href="/a"/></entry></feed>'
    assert links_of(reading_of(feed)) == {"/f?p=2": LinkFlag.SITEMAP, "/a": LinkFlag.LISTED}


def test_a_sitemap_of_too_many_urls_gives_the_first_with_a_note():
    entries = "".join(f"<url><loc>/{number}</loc></url>" for number in range(9))
    reading = reading_of(f"<urlset>{entries}</urlset>", limits={"links_per_page": 3})
    assert (list(links_of(reading)), reading.excluded) == (["/0", "/1", "/2"], None)
    assert "first 3 URLs" in reading.detail


def test_translations_and_dates_in_a_sitemap():
    reading = reading_of(
        """<urlset><url><loc>/en</loc><xhtml:link rel="alternate" hreflang="en" href="/en"/>
        <xhtml:link rel="alternate" hreflang="de" href="/de"/><lastmod>1971-01-01</lastmod></url></urlset>"""
    )
    assert links_of(reading) == dict.fromkeys(["/en", "/de"], LinkFlag.LISTED | LinkFlag.ALTERNATE)
    assert reading.link_dates == [365 * 86_400, 0]


def test_an_entry_leads_to_its_page():
    atom = '<feed><entry><link type="application/json" href="/a.json"/><link href="/a"/></entry></feed>'
    rss = '<rss><item><guid isPermaLink="false">http://site.test/?p=1</guid></item></rss>'
    assert (list(links_of(reading_of(atom))), reading_of(rss).link_urls) == (["/a"], [])
