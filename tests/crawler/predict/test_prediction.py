"""URL rules: what they save, and that they lose no page."""

import itertools
import re

import pytest

from tests.site import html, prose


def article(number, links=(), **parts):
    return html(prose(number), title=f"Article {prose(number, 2)}", links=links, **parts)


def serve(site, home_links, pattern, page):
    """A front page, and `page(match)` for each path that matches the pattern."""
    site.handler = lambda request: (found := re.fullmatch(pattern, request.path)) and page(found)
    return site.page("/", title="Home", links=home_links)


def texts(folder):
    with folder.tables() as tables:
        return len({page.seen.text for page in tables.pages.values() if page.seen and page.seen.text})


def predicted(folder):
    return sum(reason == "predicted" for _, reason in folder.states().values())


@pytest.mark.parametrize(
    "variants",
    [
        ["", "?ref=nav", "?utm_source=x", "?sid=8f3a{n}c91b", "/", "/index.html"],
        ["", "?zq={n}x", "?a=1;via=mail", ";jsessionid=AB{n}CD", "?print", "/amp"],
    ],
)
def test_five_variants_cost_half_a_request_a_page(site, folder, variants):
    links = [f"/doc/p{n}{variant.format(n=n)}" for n in range(120) for variant in variants]
    folder.crawl(serve(site, links, r"/doc/p(\d+).*", lambda m: article(m[1])))
    assert len(folder.canonicals()) == 121
    assert len(site.requests) <= 1.5 * 120
    assert {len(others) for others in folder.clusters().values()} == {5}
    assert folder.check() == []


@pytest.mark.parametrize(
    "address", ["/p{n}?sid={s}", "/p{n};jsessionid={s}", "/(S({s}))/p{n}", "/s/{s}/p{n}"]
)
def test_a_new_session_in_every_link_ends(site, folder, address):
    sessions = itertools.count(1000)

    def links(*numbers):
        session = f"f{next(sessions)}e7c1d9a"
        return [address.format(n=n % 100, s=session) for n in numbers]

    def page(found):
        return article(found[1], links(int(found[1]) + 1, int(found[1]) + 7, 0))

    folder.crawl(serve(site, links(0, 50), r".*/p(\d+).*", page))
    assert len(folder.canonicals()) == 101
    assert len(site.requests) <= 150


def test_parameter_order(site, folder):
    links = [form.format(n) for n in range(60) for form in ("/a?x={}&y=1", "/a?y=1&x={}")]
    folder.crawl(serve(site, links, r".*x=(\d+).*", lambda m: article(m[1])))
    assert len(folder.canonicals()) == 61
    assert predicted(folder) >= 45


def test_sid_is_a_session_here_and_a_story_there(site, other_site, folder):
    links = [f"/p{n}?sid={s}" for n in range(30) for s in (11, 12, 13)]
    first = serve(site, links, r"/p(\d+).*", lambda m: article(m[1]))
    other_site.handler = lambda request: article(request.path) if "sid" in request.path else None
    second = other_site.page("/", "Stories", links=[f"/story?sid={n}" for n in range(40)])
    folder.crawl(first, second)
    assert len(folder.canonicals()) == 72
    assert predicted(folder) >= 40


@pytest.mark.parametrize("listing", ["/list", "/news/list", "/shop/list"])
@pytest.mark.parametrize("name", ["p", "v"])
def test_noise_under_one_path_is_the_page_number_under_another(site, folder, listing, name):
    def page(found):
        if not found[0].startswith(listing):
            return article(found[0].partition("?")[0])
        number = int(found[0].partition("=")[2] or 1)
        return html(prose(("list", number)), title="List", links=[f"{listing}?{name}={min(number + 1, 20)}"])

    links = [f"/news/a{n}{noise}" for n in range(40) for noise in ("", f"?{name}={n + 2}")]
    folder.crawl(serve(site, [*links, listing], r"/.*/a\d.*|.*list.*", page))
    assert len(folder.canonicals()) == 61


def test_one_value_is_noise_and_another_a_translation(site, folder):
    def page(found):
        return article(found[1] + ("de" if found[2] == "?lang=de" else ""))

    links = [f"/p{n}{query}" for query in ("", "?lang=en", "?lang=de") for n in range(40)]
    folder.crawl(serve(site, links, r"/p(\d+)(.*)", page))
    assert len(folder.canonicals()) == 81


def test_a_link_that_only_the_copy_has_is_a_counter_example(site, folder):
    def page(found):
        if found[1] == "hidden":
            return article(found[0])
        return article(found[2], [f"/hidden{found[2]}"] if found[3] else [])

    links = [f"/p{n}{query}" for n in range(30) for query in ("", "?tab=more")]
    folder.crawl(serve(site, links, r"/(p|hidden)(\d+)(.*)", page))
    assert len(folder.canonicals()) == 61
    assert [rule.state for rule in folder.rules()] == ["ended"]


def manual(site, prefix, pages, differing=(), extra=(), head=lambda n: ""):
    site.page(
        prefix, prose("contents"), title="Manual", links=[f"p{n}.html" for n in (*range(pages), *extra)]
    )
    for n in (*range(pages), *extra):
        site.add(f"{prefix}p{n}.html", article((n, "changed") if n in differing else n, ["./"], head=head(n)))
    return site.url(prefix)


def test_the_earlier_of_two_mirrors_is_fetched_in_full(site, other_site, folder):
    folder.crawl(manual(site, "/a/long/way/down/", 200), manual(other_site, "/", 200))
    assert len(site.page_requests) == 201
    assert len(other_site.page_requests) <= 45
    assert [len(others) for others in folder.clusters().values()] == [1] * 201


def test_a_pair_of_addresses_on_one_host(site, folder):
    folder.crawl(site.page("/", links=[manual(site, "/doc/", 150), manual(site, "/newbrand/doc/", 150)]))
    assert len(folder.canonicals()) == 152
    assert predicted(folder) >= 110


def test_a_page_that_only_the_mirror_has_is_fetched(site, other_site, folder):
    seeds = manual(site, "/", 100), manual(other_site, "/m/", 100, extra=[999])
    folder.crawl(*seeds)
    assert other_site.url("/m/p999.html") in folder.canonicals()


@pytest.mark.parametrize("one_host", [False, True])
def test_a_half_translated_copy_is_no_mirror(site, other_site, folder, one_host):
    seeds = manual(site, "/en/", 160), manual(site if one_host else other_site, "/de/", 160, range(100, 160))
    folder.crawl(*seeds)
    assert len(folder.canonicals()) == 221
    assert predicted(folder) == 0
    assert [rule.state for rule in folder.rules() if rule.kind == "prefix"] == ["ended"]


def test_an_hreflang_alternate_is_always_fetched(site, other_site, folder):
    alternate = '<link rel="alternate" hreflang="de" href="{}">'
    first = manual(site, "/", 80, head=lambda n: alternate.format(other_site.url(f"/p{n}.html")))
    folder.crawl(first, manual(other_site, "/", 80))
    assert len(other_site.page_requests) == 81


def test_rules_outlive_the_crawl_and_a_refresh_checks_them(site, other_site, folder):
    folder.crawl(manual(site, "/", 80), manual(other_site, "/", 80))
    manual(site, "/", 120), manual(other_site, "/", 120)
    folder.crawl(refresh=True)
    assert predicted(folder) >= 55
    skipped = [n for n in range(120) if f"/p{n}.html" not in other_site.requests]
    manual(other_site, "/", 120, differing=skipped)
    folder.crawl(refresh=True)
    assert len(folder.canonicals()) == 121 + len(skipped)
    assert folder.check() == []


def test_a_twin_that_goes_frees_its_copy(site, other_site, folder):
    folder.crawl(manual(site, "/", 100), manual(other_site, "/", 100))
    path = next(f"/p{n}.html" for n in range(100) if f"/p{n}.html" not in other_site.requests)
    del site.routes[path]
    folder.crawl(refresh=True)
    assert other_site.url(path) in folder.canonicals()


@pytest.mark.parametrize("how", ["verify", "predict", "off"])
def test_what_was_skipped_can_be_fetched(site, folder, how):
    links = [f"/p{n}{query}" for n in range(30) for query in ("", "?ref=x")]
    folder.crawl(serve(site, links, r"/p(\d+).*", lambda m: article(m[1])))
    assert predicted(folder) >= 20
    if how == "off":
        folder.override("rule-off", folder.rules()[0].id)
    folder.crawl(verify=how == "verify", config=f"[dedup]\npredict = {str(how != 'predict').lower()}")
    assert sorted(site.page_requests) == sorted(["/", *links])
    assert predicted(folder) == 0


def test_verify_lets_content_outrank_a_trusted_rule(site, folder):
    site.page("/a")
    site.page("/a?campaign=1")
    folder.crawl(site.page("/", links=["/a?campaign=1"]), config='[dedup]\nignore_params = ["campaign"]')
    assert site.page_requests == ["/", "/a"]
    folder.crawl(verify=True)
    folder.rebuild()
    assert len(folder.canonicals()) == 3


def test_a_page_budget_goes_to_new_content(site, folder):
    links = [f"/p{n}{query}" for query in ("?from=a", "?from=b&x=1", "") for n in range(60)]
    folder.crawl(serve(site, links, r"/p(\d+).*", lambda m: article(m[1])), max_pages=50)
    assert len(site.page_requests) == 50
    assert texts(folder) >= 46


def test_a_duplicate_host_is_never_asked_and_its_links_count(site, other_site, folder):
    site.page("/a")
    seed = site.page("/", links=[other_site.url("/a")])
    folder.crawl(seed, config=f'[dedup]\nduplicate_hosts = {{ "{site.host}" = ["{other_site.host}"] }}')
    folder.crawl(verify=True)
    assert other_site.requests == []
    assert folder.clusters() == {site.url("/a"): {other_site.url("/a")}}
    with folder.tables() as tables:
        assert tables.signals(tables.number_of(site.url("/a"))).inlinks == 1


def test_rebuild_applies_and_lifts_the_users_entries(site, other_site, folder):
    site.page("/a")
    other_site.page("/old/a", "Zeppelin " + prose("older"))
    folder.crawl(site.url("/a"), other_site.url("/old/a"))
    for entry in (
        f'[dedup]\naddress_pairs = {{ "{site.url("/")}" = ["{other_site.url("/old/")}"] }}',
        f'[crawl]\nblock = ["{other_site.host}/"]',
        f'[crawl]\nfollow = ["{site.host}/"]\nblock = ["contains:old"]',
    ):
        folder.rebuild(entry)
        assert folder.canonicals() == {site.url("/a")}
        assert folder.search("zeppelin").total == ("pairs" in entry)
        assert folder.check() == []
        folder.rebuild("")
        assert len(folder.canonicals()) == 2
    assert len(site.page_requests + other_site.page_requests) == 2


@pytest.mark.parametrize(
    "variants",
    [
        ["?a=1", "?b=x", "?c=7e{n}f", "?a=1&b=x", "?d=foo"],
        ["", "?from={n}", "?from=1{n}", "?from=2{n}", "?from=3{n}"],
        ["", "?a=1", "?b=2", "?c=3", "?d=4"],
    ],
    ids=["no clean URL", "like page numbers", "numbered"],
)
def test_variants_that_the_page_itself_may_link_to(site, folder, variants):
    def links(n):
        return [f"/item/{n}{variant.format(n=n)}" for variant in variants]

    def page(found):
        return article(found[1], links(found[1]) if "?b=2" in variants else [])

    folder.crawl(serve(site, [link for n in range(100) for link in links(n)], r"/item/(\d+).*", page))
    assert len(folder.canonicals()) == 101
    # With no plain URL, each pair of variants is a rule with a sample of its own.
    assert len(site.requests) <= (150 if "" in variants else 175)


def test_that_page_one_is_the_thread_says_nothing_of_page_two(site, folder):
    def page(found):
        numbers = (1, 2) if found[1] in ("23", "31") else (1,)
        return article(found[1] + (found[2] or ""), [f"/t/{found[1]}?page={n}" for n in numbers])

    folder.crawl(serve(site, [f"/t/{n}" for n in range(40)], r"/t/(\d+)(?:\?page=(?:1|(2)))?", page))
    assert {"/t/23?page=2", "/t/31?page=2"} <= folder.canonicals(site)


def test_many_copies_of_one_page_may_be_a_list(site, folder):
    links = [f"/a{n}{query}" for n in range(30) for query in ("", f"?k=x{n}")]
    links += ["/a99", *(f"/a99?k=x{n}" for n in range(8))]
    folder.crawl(serve(site, links, r"/(a99.*|a\d+).*", lambda m: article(m[1])))
    assert len(folder.canonicals()) == 40


def test_versions_that_differ_in_a_few_pages(site, folder):
    versions = manual(site, "/v1/", 100), manual(site, "/v2/", 100, differing=(37, 58, 83))
    folder.crawl(site.page("/", links=versions))
    assert len(folder.canonicals()) == 105


def test_three_mirrors_over_many_short_runs(site, other_site, folder):
    seeds = manual(site, "/", 120), manual(other_site, "/one/", 120), manual(other_site, "/two/", 120)
    assert "finished" in (folder.crawl(*seeds, max_pages=60).ended for _ in range(5))
    assert len(site.page_requests) == 121
    assert len(other_site.page_requests) <= 2 * 36
    assert [len(others) for others in folder.clusters().values()] == [2] * 121
    assert folder.check() == []


@pytest.mark.parametrize("same", [True, False])
def test_www_is_checked_first(site, folder, same):
    """The site is the crawl's proxy, so it answers for both names."""
    links = [f"http://{www}shop.localhost/p{n}" for n in range(40) for www in ("", "www.")]
    site.add("http://shop.localhost/", html(prose("home"), links=links))
    site.handler = lambda request: (
        article(request.path.replace("www.", "") if same else request.path) if "/p" in request.path else None
    )
    folder.crawl("http://shop.localhost/", config=f'[crawl]\nproxy = "{site.url("")}"')
    assert len(folder.canonicals()) == (41 if same else 81)
    assert predicted(folder) >= 30 if same else predicted(folder) == 0


def test_a_seed_on_a_duplicate_host_and_a_blocked_twin(site, other_site, folder):
    site.page("/", links=[other_site.url("/a"), other_site.url("/secret"), "/out?utm_source=x"])
    site.page("/a")
    config = f"""
        crawl.block = ["{site.host}/secret", "/out$"]
        dedup.duplicate_hosts = {{ "{site.host}" = ["{other_site.host}"] }}
    """
    folder.crawl(other_site.url("/"), config=config)
    folder.crawl(refresh=True)
    assert other_site.requests == []
    assert set(site.page_requests) == {"/", "/a"}
    assert folder.states()[other_site.url("/secret")] == ("excluded", "blocked")


def test_rebuild_applies_a_duplicate_host_and_an_ignored_parameter(site, other_site, folder):
    seeds = site.page("/a"), site.page("/a?campaign=1"), other_site.page("/a", prose("older"))
    folder.crawl(*seeds)
    folder.rebuild(f'[dedup]\nduplicate_hosts = {{ "{site.host}" = ["{other_site.host}"] }}')
    assert folder.clusters() == {seeds[0]: {seeds[2]}}
    folder.rebuild('[dedup]\nignore_params = ["campaign"]')
    assert folder.clusters() == {seeds[0]: {seeds[1]}}
    assert folder.check() == []


def test_a_rule_that_is_switched_on_again_spares_what_still_waits(site, folder):
    links = [f"/p{n}{query}" for n in range(30) for query in ("", "?ref=x")]
    folder.crawl(serve(site, links, r"/p(\d+).*", lambda m: article(m[1])))
    rule = folder.rules()[0].id
    folder.override("rule-off", rule)
    assert predicted(folder) == 0
    folder.override("rule-off", rule, undo=True)
    folder.crawl()
    assert predicted(folder) >= 20
    assert folder.check() == []


def test_a_rule_that_is_switched_off_hands_its_urls_to_no_other(site, folder):
    links = [f"/p{n}{query}" for n in range(30) for query in ("", "?a=x", "?b=x", "?a=x&b=x")]
    folder.crawl(serve(site, links, r"/p(\d+).*", lambda m: article(m[1])))
    for rule in folder.rules():
        with folder.tables() as tables:
            skipped = {tables.pages[number].url for number in tables.rule_urls.get(rule.id)}
        folder.override("rule-off", rule.id)
        folder.crawl()
        assert skipped <= set(map(site.url, site.requests))


def test_pages_that_differ_only_in_a_time_are_all_fetched(site, folder):
    links = [f"/race?runner={n}" for n in range(30)]
    for n, link in enumerate(["/race", *links]):
        site.page(link, f"{prose('race')} The winning time was 2:{n:02}:45.", title="Marathon")
    folder.crawl(site.page("/", links=["/race", *links]))
    assert set(links) <= set(site.requests)
