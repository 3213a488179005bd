"""Which pages fold, which stay apart, and who represents them, through whole crawls."""

import random

import pytest

from onefold.dedup.clusters.comparison import compare
from onefold.dedup.clusters.explanations import choice, identities
from onefold.dedup.settings import Weights
from onefold.dedup.urls.keys import find_url
from onefold.store.errors import OnefoldError
from tests.dedup.arrivals import families
from tests.site import html, prose

STORY = prose("story", 240)
NO_RULES = "[dedup]\npredict = false\n"


def edited(text, every, mark="edit"):
    words = text.split()
    return " ".join(f"{mark}{at}" if at % every == every // 2 else word for at, word in enumerate(words))


def home(site, *links):
    return site.page("/", title="Home", links=links or [path for path in site.routes if path != "/"])


def canonical(path):
    return f'<link rel="canonical" href="{path}">'


def comparison(folder, first, second):
    with folder.tables() as tables:
        return compare(tables, find_url(tables, first), find_url(tables, second))


def test_each_kind_of_copy_folds_with_its_reason(site, folder):
    site.page("/a", STORY, title="Story")
    site.page("/same-bytes", STORY, title="Story")
    site.page("/same-text", STORY, title="Story", footer="It is 12:30:01")
    site.page("/small-edit", edited(STORY, 100), title="Story")
    site.page("/respelled", STORY.upper(), title="STORY", heading="Story")
    site.page("/declares", f"{STORY}</p><p>Thanks for reading.", title="Story", head=canonical("/a"))
    site.redirect("/old", "/a")
    folder.crawl(home(site, *site.routes, "/a?utm_source=feed"))
    assert folder.states(site) == {
        "/": ("canonical", None),
        "/a": ("canonical", None),
        "/same-bytes": ("duplicate", "checksum"),
        "/same-text": ("duplicate", "text"),
        "/small-edit": ("canonical", None),
        "/respelled": ("duplicate", "text"),
        "/declares": ("duplicate", "declared"),
        "/old": ("duplicate", "redirect"),
        "/a?utm_source=feed": ("duplicate", "predicted"),
    }
    assert "/a?utm_source=feed" not in site.requests
    assert folder.check() == []


def test_a_tracked_url_brings_its_clean_twin_although_nothing_links_to_that(site, folder):
    site.page("/a?id=3")
    folder.crawl(home(site, "/a?utm_medium=mail&id=3&fbclid=x"))
    assert site.page_requests == ["/", "/a?id=3"]
    assert folder.clusters(site) == {"/a?id=3": {"/a?utm_medium=mail&id=3&fbclid=x"}}


def test_a_clean_url_that_redirects_to_a_tracked_one_is_no_loop(site, folder):
    site.redirect("/a", "/a?utm_source=direct")
    site.page("/a?utm_source=direct")
    folder.crawl(home(site, "/a"))
    assert folder.clusters(site) == {"/a?utm_source=direct": {"/a"}}


def test_a_story_under_another_headline_folds_across_sites_but_not_on_one(site, other_site, folder):
    site.page("/a", STORY, title="Harbour reopens")
    other_site.page("/wire", STORY + " Agency copy.", title="Boats are back")
    folder.crawl(home(site), other_site.page("/", "Other front page", title="Wire", links=["/wire"]))
    assert folder.clusters() == {site.url("/a"): {other_site.url("/wire")}}

    site.page("/b", STORY, title="Bridge closes")
    folder.crawl(site.url("/b"))
    assert comparison(folder, site.url("/a"), site.url("/b")).rule == "heading"


@pytest.mark.parametrize("mirrored", [("i8", "i16"), ("i16",)])
def test_no_mirror_joins_two_subjects(site, other_site, folder, mirrored):
    for name in ("i8", "i16"):
        text = f"{STORY} The type {name} is an integer."
        site.page(f"/{name}", text, title=f"Type {name}")
        if name in mirrored:
            other_site.page(f"/{name}", f"{text} Mirrored nightly.", title=f"Type {name}")
    folder.crawl(*(s.url(path) for s in (site, other_site) for path in s.routes), config=NO_RULES)
    together = [{first, *others} for first, others in folder.clusters().items()]
    assert sorted(together, key=sorted) == sorted(
        ({site.url(f"/{name}"), other_site.url(f"/{name}")} for name in mirrored), key=sorted
    )


def test_words_that_tell_headings_and_bodies_apart_keep_sites_apart(site, other_site, folder):
    first = site.page("/", f"{STORY} Holds an i8.", title="Type i8")
    second = other_site.page("/", f"{STORY} Holds an i16.", title="Type i16")
    folder.crawl(first, second)
    assert comparison(folder, first, second).rule == "difference"


def test_a_section_number_is_no_subject(site, other_site, folder):
    first = site.page("/", STORY, title="5.4. Constraints")
    second = other_site.page("/", STORY, title="Constraints")
    folder.crawl(first, second)
    assert comparison(folder, first, second).rule == "near"


def test_under_one_heading_the_title_names_the_subject(site, folder):
    for name in ("kettle", "toaster"):
        site.page(f"/{name}", f"Our {name}. {STORY}", title=f"The {name}", heading="Product details")
    folder.crawl(home(site))
    assert folder.clusters() == {}


def test_namesakes_in_two_packages_stay_apart(site, folder):
    urls = [
        site.page(
            f"/api/{package}/Loader.html", f"{package.replace('/', '.')}.Loader {STORY}", title="Class Loader"
        )
        for package in ("acme/core", "acme/core/legacy")
    ]
    folder.crawl(home(site))
    assert comparison(folder, *urls).rule == "namesake"


def test_pages_of_a_list_stay_apart_under_a_long_introduction(site, folder):
    for number in (1, 2, 3):
        site.page(
            f"/list?page={number}",
            f"{STORY} {prose(number, 16)}",
            title="News",
            head=canonical("/list?page=1"),
        )
    folder.crawl(home(site))
    assert folder.clusters() == {}
    assert comparison(folder, site.url("/list?page=1"), site.url("/list?page=2")).rule == "pagination"


def test_a_chapter_is_contained_in_its_book_and_not_folded(site, folder):
    chapter = site.page("/chapter", STORY, title="Guide")
    book = site.page("/book", prose("before", 600) + STORY + prose("after", 600), title="Guide")
    folder.crawl(home(site))
    found = comparison(folder, chapter, book)
    assert (found.together, found.rule) == (False, "contained")
    assert found.likeness.a_in_b > 0.95 > 0.2 > found.likeness.b_in_a


def test_a_pivot_stops_a_chain(site, folder):
    words = prose("chain", 600).split()
    for step in range(8):
        site.page(f"/v{step}", " ".join(words[20 * step : 20 * step + 240]), title="Drift")
    folder.crawl(home(site))
    steps = [sorted(int(path[2:]) for path in family) for family in families(folder, site.url(""))]
    assert steps
    assert all(each[-1] - each[0] <= 2 for each in steps)


@pytest.mark.parametrize(
    "sentence",
    ["港口今天重新开放渔船陆续返回码头", "ท่าเรือเปิดอีกครั้งวันนี้เรือประมงกลับเข้าฝั่ง", "гаваньсноваоткрыта "],
)
def test_small_edits_are_one_result_in_any_script(site, folder, sentence):
    def text(seed):
        rng = random.Random(seed)
        return "".join(rng.choices(sentence, k=1500))

    site.page("/a", text(1), title="x")
    site.page("/edited", text(1)[:700] + sentence + text(1)[700:], title="x")
    site.page("/other", text(2), title="x")
    folder.crawl(home(site))
    assert folder.clusters(site) == {}
    assert [set(family) for family in families(folder, site.url(""))] == [{"/a", "/edited"}]


def test_degenerate_texts(site, folder):
    for path, text in {"/oak": "Oak", "/elm": "Elm", "/oak2": "Oak"}.items():
        site.add(path, f"<p>{text}")
    site.page("/apples", "0 " * 200 + "apples ripen in autumn orchards")
    site.page("/ferries", "0 " * 200 + "ferries leave the north pier hourly")
    site.page("/tides", "harbour tide table " * 300)
    for number in range(3):
        site.add(f"/shell{number}", "<div id=app></div><script src=app.js></script>")
    folder.crawl(home(site))
    assert folder.clusters(site) == {"/oak": {"/oak2"}}
    assert folder.states(site)["/shell1"] == ("excluded", "empty")
    for word in ("apples", "ferries", "tide"):
        assert folder.search(word).total == 1


def test_furniture_does_not_stand_in_for_content(site, folder):
    menu, notice, footer = (prose(part, 200) for part in ("menu", "notice", "footer"))
    for number in range(10):
        site.add(
            f"/{number}",
            f'<div class="menu">{menu}</div><div class="cookie-consent">{notice}</div>'
            f'<div class="post"><p>{prose(number, 40)} <a href="/{number}/more">more</a></div>'
            f'<div class="footer">{footer}</div>',
        )
        site.page(f"/{number}/more")
    folder.crawl(home(site, *(f"/{number}" for number in range(10))))
    assert len(folder.canonicals()) == 21


def test_a_wrong_canonical_hides_nothing(site, other_site, folder):
    for name in "abc":
        site.page(f"/{name}", title="Home", head=canonical("/"))
    site.page("/d", title="Home", head=canonical(other_site.url("/")))
    folder.crawl(home(site))
    assert len(folder.canonicals()) == 5
    assert other_site.requests == []


def test_redirects_share_a_target_id_and_only_the_latest_counts(site, folder):
    site.page("/kettle", title="Kettle")
    site.page("/toaster", title="Toaster")
    site.redirect("/offer", "/hop", 302)
    site.redirect("/hop", "/kettle")
    folder.crawl(home(site))
    with folder.tables() as tables:
        targets = {
            identities(tables, find_url(tables, site.url(p))).target for p in ("/offer", "/hop", "/kettle")
        }
    assert len(targets) == 1
    site.redirect("/offer", "/toaster", 302)
    folder.crawl(refresh=True)
    assert folder.clusters(site) == {"/kettle": {"/hop"}, "/toaster": {"/offer"}}


def test_loops_and_long_chains_are_named(site, folder):
    site.redirect("/a", "/b")
    site.redirect("/b", "/a")
    site.redirect("/self", "/self")
    for hop in range(40):
        site.redirect(f"/hop{hop}", f"/hop{hop + 1}")
    folder.crawl(home(site, "/a", "/self", "/hop0"))
    states = folder.states(site)
    assert states["/a"] == states["/b"] == states["/self"] == ("failed", "redirect-loop")
    assert states["/hop0"] == ("failed", "too-many-redirects")
    assert len(site.page_requests) < 30


def test_clusters_merge_and_split_as_pages_change(site, folder):
    site.page("/a", STORY, title="Story")
    site.page("/bb", title="Story")
    site.redirect("/old", "/bb")
    folder.crawl(home(site))
    site.page("/bb", STORY.upper(), title="Story")
    report = folder.crawl(refresh=True)
    assert (report.changed, report.merged, report.split) == (1, 1, 0)
    assert [{first, *rest} for first, rest in folder.clusters(site).items()] == [{"/a", "/bb", "/old"}]
    site.page("/a", title="Story")
    report = folder.crawl(refresh=True)
    assert (report.changed, report.merged, report.split) == (1, 0, 1)
    assert folder.clusters(site) == {"/bb": {"/old"}}
    assert folder.check() == []


def test_pin_beats_prefer_beats_canonical_beats_score(site, folder):
    def chosen():
        with folder.tables() as tables:
            (summary,) = tables.clusters_by_size.values()
            return *folder.clusters(site), choice(tables, summary.cluster)

    for path in ("/a", "/named/by/canonical?x=1", "/preferred/long/path", "/pinned/long/path"):
        site.page(path, STORY, title="Story")
    folder.crawl(home(site), config=NO_RULES)
    assert chosen() == ("/a", "score")
    site.page("/a", STORY, title="Story", headers={"Link": '</named/by/canonical?x=1>; rel="canonical"'})
    folder.crawl(refresh=True)
    assert chosen() == ("/named/by/canonical?x=1", "declared")
    folder.rebuild(NO_RULES + 'prefer = ["/preferred/"]')
    assert chosen() == ("/preferred/long/path", "prefer")
    folder.override("pin", site.url("/pinned/long/path"))
    folder.crawl(refresh=True)
    folder.rebuild()
    assert chosen() == ("/pinned/long/path", "pin")
    folder.override("pin", site.url("/pinned/long/path"), undo=True)
    assert chosen() == ("/preferred/long/path", "prefer")


@pytest.mark.parametrize(
    "signal",
    [
        "inlinks",
        "outlinks",
        "link_position",
        "anchor_text",
        "pagerank",
        "date",
        "popularity",
        "redirect_target",
        "sitemap",
    ],
)
def test_each_signal_can_win_for_the_longer_url(site, folder, tmp_path, signal):
    site.page("/a", STORY, title="Story", headers={"Last-Modified": "Mon, 01 Jan 2001 00:00:00 GMT"})
    site.page(
        "/longer",
        STORY,
        title="Story",
        links=["/"],
        headers={"Last-Modified": "Wed, 01 Jan 2020 00:00:00 GMT"},
    )
    site.page("/fan", prose("fan") + ' <a href="/longer">the story</a>')
    site.redirect("/moved", "/longer")
    seed = home(site)
    site.add("/sitemap.xml", f"<urlset><url><loc>{site.url('/longer')}</loc></url></urlset>")
    (tmp_path / "visits.csv").write_text(f"url,visits\n{site.url('/longer')},50\n")

    def weighted(name):
        weights = "".join(f"{other} = {float(other == name)}\n" for other in Weights.__struct_fields__)
        return f'[dedup]\nvisits = "visits.csv"\n[dedup.weights]\n{weights}'

    folder.crawl(seed, config=weighted(signal))
    assert list(folder.clusters(site)) == ["/longer"]
    folder.rebuild(weighted("url"))
    assert list(folder.clusters(site)) == ["/a"]


def test_several_canonicals_give_one_hit(site, folder):
    for path in ("/a", "/bb", "/ccc"):
        site.page(path, STORY, title="Story")
    folder.crawl(home(site), config="[index]\ncanonicals_per_cluster = 2")
    assert folder.canonicals(site) == {"/", "/a", "/bb"}
    assert folder.search("story").total == 1


def test_split_and_merge_outlive_recrawls_and_can_be_undone(site, folder):
    site.page("/a", STORY, title="Story")
    site.page("/copy", STORY, title="Story")
    site.page("/unrelated", title="Other")
    folder.crawl(home(site))
    folder.override("split", site.url("/copy"))
    folder.override("merge", site.url("/a"), site.url("/unrelated"))
    for step in (lambda: None, lambda: folder.crawl(refresh=True), folder.rebuild):
        step()
        assert folder.clusters(site) == {"/a": {"/unrelated"}}
        assert folder.states(site)["/unrelated"] == ("duplicate", "manual")
        assert folder.check() == []
    assert comparison(folder, site.url("/a"), site.url("/copy")).rule == "manual"
    folder.override("split", site.url("/copy"), undo=True)
    folder.override("merge", site.url("/unrelated"), site.url("/a"), undo=True)
    assert folder.clusters(site) == {"/a": {"/copy"}}
    with pytest.raises(OnefoldError, match="no pin"):
        folder.override("pin", site.url("/a"), undo=True)


def test_a_word_of_a_folded_page_finds_the_cluster(site, folder):
    site.page("/a", STORY, title="Story")
    site.add("/variant", html(STORY + " Zeppelin moored.", title="Story", head=canonical("/a")))
    folder.crawl(home(site))
    (hit,) = folder.search(f"zeppelin {STORY.split()[3]}").hits
    assert (hit.url, hit.matched_url) == (site.url("/a"), site.url("/variant"))


def test_rebuild_applies_a_new_similarity_without_the_network(site, folder):
    site.page("/a", STORY, title="Story")
    site.page("/b", edited(STORY, 14), title="Story")
    folder.crawl(home(site))
    asked = len(site.requests)
    assert families(folder) == []
    folder.rebuild("[dedup]\nsimilarity = 0.6")
    assert [set(family) for family in families(folder, site.url(""))] == [{"/a", "/b"}]
    assert len(site.requests) == asked
