import base64
import gzip
import json

import pytest

from onefold.crawler.fetch.robots import LIFETIME, LONGEST_DELAY, READ_BYTES, RobotsRules, fetch_robots
from onefold.crawler.settings import CrawlSettings
from onefold.dedup.urls.keys import resolve
from onefold.store.records import Robots
from tests.crawler.fetch.nearby import open_fetcher

ORIGIN = "http://site.test"


def rules(text, agent="Onefold/0.2"):
    return RobotsRules(Robots(0.0, 200, text.encode() if isinstance(text, str) else text), ORIGIN, agent)


def allowed(robots, *paths):
    return [path for path in paths if robots.allows(resolve(ORIGIN, path))]


async def fetched(site):
    async with open_fetcher(CrawlSettings(), lambda url: True) as fetcher:
        record, _ = await fetch_robots(fetcher, site.url(""))
    return RobotsRules(record, site.url(""), "Onefold/0.2")


def test_a_group_is_ours_only_by_our_whole_name():
    text = "User-agent: one\nDisallow: /a\nUser-agent: onefolder\nDisallow: /b\nUser-agent: *\nDisallow: /c"
    assert allowed(rules(text), "/a", "/b", "/c") == ["/a", "/b"]
    text += "\nUser-agent: ONEFOLD/2\nDisallow: /a"
    assert allowed(rules(text), "/a", "/b", "/c") == ["/b", "/c"]
    assert allowed(rules(text, "Mozilla/5.0 (compatible; Onefold/1)"), "/a", "/c") == ["/c"]


def test_only_a_rule_ends_a_list_of_agents():
    text = "User-agent: onefold\nCrawl-delay: 2\nSitemap: /s\n\nUser-agent: b\nCrawl-delay: 9\nDisallow: /a\n"
    robots = rules(text + "Crawl-delay: 8\nUser-agent: c\nDisallow: /c")
    assert (allowed(robots, "/a", "/c"), robots.delay) == (["/c"], 2)


def test_the_longest_rule_wins_and_allow_wins_a_tie():
    robots = rules("User-agent: *\nDisallow: /\nAllow: /d/index.html\nDisallow: /e\nAllow: /e")
    assert allowed(robots, "/d/", "/d/index.html", "/e", "/robots.txt") == [
        "/d/index.html",
        "/e",
        "/robots.txt",
    ]


def test_escapes_are_compared_by_meaning():
    lines = ["/ツ", "/%62az", "/a%2Fb", "/star-%2A", "/cost-%24", "/go?to=https://x", "/q?"]
    robots = rules("User-agent: *\n" + "".join(f"Disallow: {line}\n" for line in lines))
    forbidden = ["/%e3%83%84", "/baz", "/a%2fb", "/star-*", "/cost-$", "/go?to=https%3A%2F%2Fx", "/q?"]
    assert allowed(robots, *forbidden, "/a/b", "/star-x", "/q", "/q%3F") == ["/a/b", "/star-x", "/q", "/q%3F"]


def test_a_rule_in_latin_1_holds_for_a_link_in_either_encoding():
    robots = rules("User-agent: *\nDisallow: /café\nSitemap: /plän.xml".encode("latin-1"))
    assert allowed(robots, "/caf%E9/menu", "/café/menu", "/cafe", "/caf%E8") == ["/cafe", "/caf%E8"]
    assert robots.sitemaps == [f"{ORIGIN}/pl%C3%A4n.xml"]


def test_wildcards_do_not_backtrack():
    robots = rules("User-agent: *\nDisallow: /" + "*a" * 200 + "*b$\nDisallow: /x*x$")
    assert allowed(robots, "/" + "a" * 4000, "/" + "a" * 4000 + "bb", "/x", "/xyxx") == [
        "/" + "a" * 4000,
        "/x",
    ]


@pytest.mark.parametrize(
    ("value", "delay"),
    [("0.5", 0.5), ("1e9", LONGEST_DELAY), ("9" * 400, LONGEST_DELAY), ("-1", None), ("nan", None)],
)
def test_the_delay_is_a_bounded_number(value, delay):
    assert rules(f"User-agent: *\nCrawl-delay: {value}").delay == delay


def test_letters_that_only_fold_to_ours_are_no_field():
    assert rules("ſitemap: /s\nUser-agent: *\ndİsallow: /").sitemaps == []


@pytest.mark.parametrize(
    ("status", "allows"), [(401, True), (403, True), (404, True), (429, False), (503, False)]
)
async def test_what_a_status_means(site, status, allows):
    site.add("/robots.txt", "User-agent: *\nDisallow: /", status=status)
    robots = await fetched(site)
    assert robots.allows(site.url("/a")) == allows
    assert allows or str(status) in robots.unreachable


def test_a_failed_read_forbids_all_and_expires_sooner():
    failed = RobotsRules(Robots(0.0, 200, failure="timeout"), ORIGIN, "Onefold")
    assert not failed.allows(f"{ORIGIN}/")
    assert failed.expires < rules("").expires == LIFETIME


@pytest.mark.parametrize(("hops", "obeyed"), [(5, True), (6, False)])
async def test_five_redirects_are_followed_even_to_another_host(site, other_site, hops, obeyed):
    site.redirect("/robots.txt", other_site.url("/1"))
    for hop in range(1, hops):
        other_site.redirect(f"/{hop}", f"/{hop + 1}")
    other_site.add(f"/{hops}", "User-agent: *\nDisallow: /a")
    assert (await fetched(site)).allows(site.url("/a")) != obeyed


@pytest.mark.parametrize("packed", [False, True])
async def test_a_huge_file_is_read_up_to_its_last_whole_line(site, packed):
    start = b"User-agent: *\nDisallow: /a\n".ljust(READ_BYTES - len(b"\nDisallow: /"), b"#")
    body = start + b"\nDisallow: /b\n" + b"#" * 1_000_000
    site.add(
        "/robots.txt",
        gzip.compress(body) if packed else body,
        headers={"Content-Encoding": "gzip" if packed else None},
    )
    robots = await fetched(site)
    assert (robots.allows(site.url("/a")), robots.allows(site.url("/c"))) == (False, True)


def test_the_specification_cases(shared):
    checked = 0
    for case in json.loads((shared / "formats/robots/spec-cases/cases.json").read_bytes()):
        for expect in case["expect"]:
            partial_mark = case["id"] in ("BOM-characters-2", "BOM-characters-3")
            raw_escapes = case["id"] in [f"non-ascii-paths-{n}" for n in "234"] and not expect["allowed"]
            if not (expect["google_specific"] or partial_mark or raw_escapes):
                robots = rules(base64.b64decode(case["robots_txt_base64"]), expect["user_agent"])
                assert bool(allowed(robots, expect["url"])) == expect["allowed"], (case, expect)
                checked += 1
    assert checked == 119


def test_the_crawler_commons_files(shared):
    def read(name, agent="Onefold"):
        return rules((shared / f"formats/robots/crawler-commons/{name}.txt").read_bytes(), agent)

    paths = ["/a.gif", "/example/", "/example/page.html", "/example/allowed.gif", "/publications/a.gif"]
    simple = "rfc9309-example-simple-robots"
    assert allowed(read(simple), *paths) == ["/publications/a.gif"]
    assert allowed(read(simple, "foobot"), *paths) == ["/example/page.html", "/example/allowed.gif"]
    assert set(paths) - set(allowed(read(simple, "bazbot"), *paths)) == {"/example/page.html"}
    assert allowed(read(simple, "quxbot"), *paths) == paths
    longest = read("rfc9309-example-longest-match-robots", "foobot")
    assert allowed(longest, "/example/page/", "/example/page/disallowed.gif") == ["/example/page/"]
    merging = "rfc9309-example-rule-group-merging"
    assert allowed(read(merging, "ExampleBot"), "/foo", "/bar", "/baz") == []
    assert allowed(read(merging), "/foo", "/bar", "/baz") == ["/baz"]
    mybot = read("crawl-delay-group-merging", "mybot")
    assert (mybot.delay, allowed(mybot, "/private/")) == (10, [])
    for encoding in ("utf8", "utf16le", "utf16be"):
        assert allowed(read(f"robots-with-{encoding}-bom"), "/profile", "/") == ["/"]
    assert read("dos-line-endings").delay == 1
    assert read("relative-sitemap-robots").sitemaps == [f"{ORIGIN}/sitemap.xml"]
    assert read("sitemap-robots-dedup").sitemaps == ["http://example.org/sitemap.xml"]


def test_real_sites_files(shared):
    bodies = {path.stem: path.read_bytes() for path in (shared / "formats/robots/real").glob("*.txt")}
    assert [rules(body).allows(f"{ORIGIN}/robots.txt") for body in bodies.values()] == [True] * 20
    assert rules(bodies["www.apache.org"]).delay == 4
    assert allowed(rules(bodies["www.python.org"]), "/", "/webstats/") == ["/"]
    assert allowed(rules(bodies["www.python.org"], "Nutch"), "/") == []
