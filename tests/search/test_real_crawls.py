"""Search at the end of the whole pipeline."""

from tests.site import prose


def test_markup_becomes_words_as_a_browser_shows_them(site, folder):
    html = """<meta charset=utf-8><title>Tea &amp; Cake</title><h1>Copper</h1><p>ket<b>tle</b></p>
    <p>Привет, мир: самовар &lt;textarea&gt;</p><script>var zzhidden</script>"""
    site.add("/", html, headers={"Content-Type": "text/html"})
    folder.crawl(site.url("/"))
    assert [folder.search(word).total for word in ("copper", "kettle", "copperkettle", "zzhidden")] == [
        1,
        1,
        0,
        0,
    ]
    (hit,) = folder.search("самовар").hits
    assert hit.title == "Tea & Cake"
    assert "самовар <textarea>" in hit.snippet
    assert [hit.snippet[start:end] for start, end in hit.highlights] == ["самовар"]


def test_a_folded_edit_is_found_and_a_refresh_rewrites_nothing(site, folder):
    text = prose(1, 400)
    site.page("/", prose(2, 100), links=["/tides", "/tides/printable/copy"])
    site.page("/tides", text, title="Tides")
    head = '<link rel="canonical" href="/tides">'
    site.page("/tides/printable/copy", f"{text}</p><p>Zanzibar.", title="Tides", head=head)
    folder.crawl(site.url("/"))
    (hit,) = folder.search("zanzibar").hits
    assert (hit.url, hit.matched_url) == (site.url("/tides"), site.url("/tides/printable/copy"))
    assert folder.crawl(refresh=True).indexed == 0
    assert folder.rebuild().indexed == 0
    assert folder.check() == []
