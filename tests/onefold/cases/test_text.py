"""Faults from the field, end to end: responses and their text."""

import gzip
import zlib

from tests.site import html, prose


def test_a_charset_given_only_in_meta(site, folder, crawl):
    plain = {"Content-Type": "text/html"}
    site.add(
        "/ru", '<meta charset="windows-1251"><title>Самовар</title><p>Чай'.encode("cp1251"), headers=plain
    )
    site.add("/zh", '<meta charset="gb2312"><title>陶喆</title><p>歌手'.encode("gbk"), headers=plain)
    crawl(site.page("/", links=["/ru", "/zh"]))
    assert [hit.title for hit in folder.search("чай").hits] == ["Самовар"]
    assert [hit.title for hit in folder.search("歌手").hits] == ["陶喆"]


def test_both_dialects_of_deflate_and_a_list_of_codings(site, folder, crawl):
    body = html(f"kettle {prose(1)}").encode()
    site.add("/a", zlib.compress(body), headers={"Content-Encoding": "deflate"})
    site.add("/raw", zlib.compress(body, wbits=-15), headers={"Content-Encoding": "deflate"})
    site.add("/twice", gzip.compress(gzip.compress(body)), headers={"Content-Encoding": "gzip, gzip"})
    crawl(site.page("/", links=["/a", "/raw", "/twice"]))
    (hit,) = folder.search("kettle").hits
    assert [duplicate.reason for duplicate in hit.duplicates] == ["checksum", "checksum"]


def test_blocks_part_words_inline_tags_do_not_and_scripts_are_no_text(site, folder, crawl):
    crawl(site.add("/", "<h1>Copper</h1><p>ket<b>tle</b></p><script>var zzhidden</script>"))
    words = ("copper", "kettle", "copperkettle", "zzhidden")
    assert [folder.search(word).total for word in words] == [1, 1, 0, 0]


def test_a_body_past_the_limit_costs_that_page_alone(site, folder, crawl):
    large = html("word " * 50_000).encode()
    site.add("/large", large)
    site.add("/packed", gzip.compress(large), headers={"Content-Encoding": "gzip"})
    site.page("/ok")
    crawl(site.page("/", links=["/large", "/packed", "/ok"]), config="[crawl.limits]\nbody_bytes = 100_000")
    states = folder.states(site)
    assert states["/large"] == states["/packed"] == ("excluded", "limit")
    assert folder.canonicals(site) == {"/", "/ok"}
    assert site.requests.count("/large") == 1


def test_a_large_download_is_excluded_by_its_type(site, folder, crawl):
    site.add("/film", b"\0" * 2_000_000, headers={"Content-Type": "video/mp4"})
    site.add("/setup", b"\0" * 2_000_000, headers={"Content-Type": "application/octet-stream"})
    crawl(site.page("/", links=["/film", "/setup"]))
    states = folder.states(site)
    assert states["/film"] == states["/setup"] == ("excluded", "type")


def found_at(folder, site, word):
    return [hit.url.removeprefix(site.url("")) for hit in folder.search(word).hits]


def test_all_the_text_of_a_page_is_found(site, folder, crawl):
    panels = {"walrus": "hidden", "heron": 'aria-hidden="true"', "otter": 'style="display:none"'}
    text = prose(1) + "".join(
        f"<button aria-controls={word}>Ask</button><div id={word} {hiding}>It is the {word}.</div>"
        for word, hiding in panels.items()
    )
    text += """<x-note><template shadowrootmode="open"><p>A badger.</p></template></x-note>
        <template><p>A unicorn.</p></template><img src=a.png alt="A puffin">"""
    head = '<meta name=description content="About the marmot"><meta name=keywords content="lemur, tapir">'
    crawl(site.page("/", text, head=head))
    for word in (*panels, "badger", "puffin", "marmot", "lemur"):
        assert found_at(folder, site, word) == ["/"], word
    assert found_at(folder, site, "unicorn") == []


def test_hidden_text_folds_no_pages_and_can_keep_them_apart(site, folder, crawl):
    terms = "".join(f"<p>{prose(number, 200)}</p>" for number in range(4))
    for name in ("a", "b"):
        site.page(f"/offer-{name}", f"{prose(name, 20)}<div hidden>{terms}</div>", title="Offer")
        site.page(f"/help-{name}", f"{prose('help')}<div hidden>{prose(name * 2, 20)}</div>", title="Help")
    crawl(site.page("/", links=list(site.routes)))
    assert len(folder.canonicals()) == 5


def test_rebuild_applies_the_owners_word(site, folder, crawl):
    site.page("/products/wok", f"{prose(1)}<div class=more>walrus</div></main><aside id=facts>heron</aside>")
    site.page("/list", "otter", links=["/products/wok"])
    crawl(site.page("/", links=["/list"]))
    site.log.clear()
    folder.rebuild("""[[crawl.content]]
        urls = ["/products/"]
        keep = ["main", "#facts"]
        drop = [".more"]
        [[crawl.content]]
        urls = ["/list"]
        links_only = true""")
    assert [found_at(folder, site, word) for word in ("walrus", "otter", "heron")] == [
        [],
        [],
        ["/products/wok"],
    ]
    assert folder.states(site)["/list"] == ("excluded", "links-only")
    folder.rebuild("[crawl]\ncontent = []")
    assert [found_at(folder, site, word) for word in ("walrus", "otter")] == [["/products/wok"], ["/list"]]
    assert site.requests == []


def test_a_hits_title_holds_its_heading_where_pages_share_one_title(site, folder, crawl):
    headings = ["Parking", "Acme expenses", "Canteen", "Help desk"]
    for number, heading in enumerate(headings):
        site.page(f"/{number}", f"word{number} {prose(number)}", title="Acme Handbook", heading=heading)
    site.page("/own", f"walrus {prose('own')}", title="Acme Handbook of travel", heading="Trips")
    crawl(site.page("/", links=list(site.routes)))
    for number, heading in enumerate(headings):
        assert [hit.title for hit in folder.search(f"word{number}").hits] == [f"{heading} – Acme Handbook"]
    assert [hit.title for hit in folder.search("walrus").hits] == ["Acme Handbook of travel"]


def test_hits_with_one_title_and_one_heading_show_what_differs(site, folder, crawl):
    for name, price in {"long": "£35.00", "short": "£24.00"}.items():
        site.page(f"/{name}", f"In stock<p>{price}<p>{prose(name)}", title="Linen apron")
    site.page("/cotton", f"£9.00<p>{prose('cotton')}", title="Cotton apron")
    crawl(*map(site.url, site.routes))
    titles = {hit.title for hit in folder.search("apron").hits}
    assert titles == {"Linen apron – £35.00", "Linen apron – £24.00", "Cotton apron"}
