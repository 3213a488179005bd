"""Faults from the field, end to end: URLs, links and redirects."""

from collections import Counter

from tests.site import html, prose


def test_escapes_stay_intact(site, folder, crawl):
    paths = ["/room%2312", "/room%2313", "/sale-50%25"]
    for path in paths:
        site.page(path)
    crawl(site.page("/", links=paths))
    assert [site.requests.count(path) for path in paths] == [1, 1, 1]
    assert folder.canonicals(site) == {"/", *paths}


def test_the_query_is_sent_and_recorded_as_linked(site, folder, crawl):
    paths = ["/a?print", "/b?/topic/7/", "/c?z=1&a=2"]
    for path in paths:
        site.page(path)
    crawl(site.page("/", links=paths))
    assert folder.canonicals(site) == {"/", *paths}
    with folder.tables() as tables:
        assert {site.url(path) for path in paths} <= {capture.url for capture in tables.captures.values()}


def test_one_unparsable_link_costs_only_itself(site, folder, crawl):
    site.page("/one")
    site.page("/two")
    crawl(site.page("/", links=["/one", "http://[your-server/", "/two"]))
    assert folder.states(site) == dict.fromkeys(["/", "/one", "/two"], ("canonical", None))


def test_a_final_slash_is_left_to_the_server(site, folder, crawl):
    site.redirect("/guide", "/guide/")
    site.page("/guide/", links=["step1"])
    site.page("/guide/step1")
    crawl(site.page("/", links=["/guide", site.url(""), site.url("/")]))
    assert folder.canonicals(site) == {"/", "/guide/", "/guide/step1"}
    assert folder.clusters(site) == {"/guide/": {"/guide"}}
    assert set(Counter(site.requests).values()) == {1}


def test_a_redirect_target_is_asked_for_as_spelt(site, folder, crawl):
    site.page("/salt_%26_pepper")
    crawl(site.redirect("/salt_&_pepper", "/salt_%26_pepper"))
    assert [path for path in site.requests if "salt" in path] == ["/salt_&_pepper", "/salt_%26_pepper"]
    assert folder.canonicals(site) == {"/salt_%26_pepper"}


def test_a_redirect_to_an_equivalent_spelling_is_no_loop(site, folder, crawl):
    site.redirect("/caf%c3%a9", "/caf%C3%A9")
    site.page("/caf%C3%A9", "espresso")
    crawl(site.page("/", links=["/caf%c3%a9"]))
    assert folder.search("espresso").total == 1


def test_a_redirect_to_itself_that_sets_a_cookie_is_no_loop(site, folder, crawl):
    gate = (302, {"Location": "/shop", "Set-Cookie": "seen=1"}, "")
    site.add("/shop", lambda request: html("espresso") if request.headers["Cookie"] else gate)
    crawl(site.page("/", links=["/shop"]))
    assert folder.search("espresso").total == 1


def test_a_redirect_cycle_is_recorded_and_indexes_nothing(site, folder, crawl):
    site.redirect("/a", "/b", 302)
    site.redirect("/b", "/a", 302)
    site.page("/ok")
    crawl(site.page("/", links=["/a", "/ok"]))
    states = folder.states(site)
    assert states["/a"] == states["/b"] == ("failed", "redirect-loop")
    assert folder.canonicals(site) == {"/", "/ok"}
    assert site.requests.count("/a") + site.requests.count("/b") <= 4


def test_an_endless_chain_of_redirects_ends_at_the_limit(site, folder, crawl):
    site.handler = lambda request: (
        (302, {"Location": f"{request.path}x"}, "")
        if "/r" in request.path[:2] and "." not in request.path
        else None
    )
    crawl(site.page("/", links=["/r"]), config="[crawl.limits]\nredirect_hops = 4")
    assert sum(path.startswith("/r") for path in site.page_requests) == 5
    assert folder.canonicals(site) == {"/"}


def test_scope_and_robots_hold_for_redirect_targets(site, other_site, folder, crawl):
    site.add("/robots.txt", "User-agent: *\nDisallow: /private/")
    site.redirect("/out", other_site.url(), 302)
    site.redirect("/go", "/private/x", 302)
    crawl(site.page("/", links=["/out", "/go"]))
    states = folder.states(site)
    assert (states[other_site.url()], states["/private/x"]) == (("excluded", "scope"), ("excluded", "robots"))
    assert other_site.requests == []
    assert "/private/x" not in site.requests


def test_a_seed_that_redirects_brings_its_target_into_scope(site, other_site, folder, crawl):
    other_site.page("/docs/", links=["a", "/shop"])
    other_site.page("/docs/a")
    crawl(site.redirect("/", other_site.url("/docs/")))
    assert folder.canonicals(other_site) == {"/docs/", "/docs/a"}
    assert "/shop" not in other_site.requests


def test_a_bare_seed_naming_a_directory_stays_inside_it(site, folder, crawl):
    site.redirect("/docs", "/docs/")
    site.page("/docs/", links=["a", "/shop"])
    site.page("/docs/a")
    crawl(f"{site.host}/docs")
    assert folder.canonicals(site) == {"/docs/", "/docs/a"}
    assert folder.states(site)["/shop"] == ("excluded", "scope")


def test_there_is_no_depth_limit_unless_one_is_given(site, folder, crawl):
    for step in range(40):
        site.page(f"/step-{step}", prose(step), links=[f"/step-{min(step + 1, 39)}"])
    crawl(site.url("/step-0"))
    assert len(folder.canonicals()) == 40


def test_a_start_page_that_forwards_by_script(site, folder, crawl):
    site.page("/en/start.html", links=["more.html"])
    site.page("/en/more.html")
    crawl(site.add("/", '<script>window.location.href = "/en/start.html"</script>'))
    assert folder.canonicals(site) == {"/en/start.html", "/en/more.html"}


def test_buttons_menus_and_feeds_are_followed_and_commands_are_not(site, folder, crawl):
    wanted = ["/button", "/row", "/option", "/form?id=7", "/from-feed", "/sql-delete.html"]
    for path in wanted:
        site.page(path)
    site.add("/feed", f"<rss><channel><item><link>{site.url('/from-feed')}</link></item></channel></rss>")
    controls = """<button onclick="location.href='/button'">Go</button><div data-href=/row>Row</div>
        <select><option value=/option>Go</select><a href=/sql-delete.html>DELETE</a>
        <form action=/form><input type=hidden name=id value=7><button>Go</button></form>
        <a href=/bye>Abmelden</a> <a href=/notes/7/x>Delete</a> <a href="/b?p=7">Add to basket</a>"""
    crawl(site.page("/", controls, head="<link rel=alternate type=application/rss+xml href=/feed>"))
    assert folder.canonicals(site) == {"/", *wanted}
    assert {"/bye", "/notes/7/x", "/b?p=7"}.isdisjoint(site.requests)


def test_a_long_list_that_is_read_for_its_links_alone_is_no_trap(site, folder, crawl):
    for number in range(150):
        site.page(f"/item/{number}")
        site.page(f"/list?page={number}", links=[f"/item/{number}", f"/list?page={number + 1}"])
    crawl(
        site.page("/", links=["/list?page=0"]),
        config='[[crawl.content]]\nurls = ["/list"]\nlinks_only = true',
    )
    assert len(folder.canonicals()) == 151
