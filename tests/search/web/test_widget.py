"""The widget in Chromium, on a page of another origin."""

from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.search.web.conftest import eventually, serving
from tests.search.web.shop import HOSTILE_TITLE
from tests.site import prose

expect = pytest.importorskip("playwright.sync_api").expect


pytestmark = pytest.mark.slow


def embed(site, server, style="", attributes=""):
    policy = f"default-src 'none'; style-src 'self'; script-src {server.origin}; connect-src {server.origin}"
    site.add("/site.css", style, headers={"Content-Type": "text/css"})
    markup = (
        '<!doctype html><meta name="viewport" content="width=device-width">'
        '<link rel="stylesheet" href="/site.css">'
        f'<script src="{server.origin}/widget.js" defer></script>'
        f'<div><onefold-search {attributes}></onefold-search></div><a href="/">Next</a><input id="other">'
    )
    return site.add("/embedding", markup, headers={"Content-Security-Policy": policy})


@pytest.fixture
def server(shop, site, start):
    return start(visitors=True, allow_origins=(site.url(""),))


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        opened, errors = context.new_page(), []
        opened.on("pageerror", lambda error: errors.append(error))
        opened.on("dialog", lambda dialog: errors.append(dialog.message))
        yield opened
        assert errors == []


@pytest.fixture
def box(page, site, server):
    page.goto(embed(site, server))
    return page.get_by_role("combobox", name="Search")


def test_a_hit_opens_the_copy_that_holds_its_words(page, box, shop):
    box.fill("vellum")
    expect(page.get_by_role("option")).to_have_attribute("href", shop.url("/archive/print/kettle"))


def test_it_works_by_keyboard_as_a_combobox(page, box, shop, start):
    options = page.get_by_role("listbox").get_by_role("option")
    expect(box).to_have_attribute("aria-expanded", "false")
    box.press_sequentially("porcel")
    expect(page.get_by_role("status")).to_have_text("Results: 12")
    expect(box).to_have_attribute("aria-expanded", "true")
    expect(options.last).to_have_text("See all 12 results")
    expect(options.first.locator("mark")).to_have_text("porcelain")

    for key, at in (("ArrowUp", 6), ("ArrowDown", 0), ("ArrowDown", 1), ("ArrowUp", 0)):
        box.press(key)
        expect(page.get_by_role("option", selected=True)).to_have_id(f"option-{at}")
        expect(box).to_have_attribute("aria-activedescendant", f"option-{at}")
    box.press("Escape")
    expect(options).to_have_count(0)
    expect(box).to_have_value("porcel")
    box.press("ArrowDown")
    box.press("Tab")
    expect(page.get_by_role("link", name="Next")).to_be_focused()
    expect(box).to_have_attribute("aria-expanded", "false")

    box.focus()
    box.press("ArrowDown")
    with page.expect_request("**/api/searches?q=porcel"):
        box.press("Enter")
    page.wait_for_url(shop.url("/cup/*"))
    owner, counted = start(), {"query": "porcel", "searches": 1, "clicks": 1, "hits": 12}
    eventually(lambda: owner.get("/api/queries").json()["commonest"] == [counted])


def test_all_results_are_those_of_the_box_count_once_and_back_keeps_the_query(page, box, server, start):
    box.fill("porcel")
    page.get_by_role("option", name="See all 12 results").click()
    expect(page.locator(".query .aside")).to_have_text("12 results")
    page.get_by_role("link", name="Newest first").click()
    page.go_back()
    page.go_back(wait_until="commit")
    expect(box).to_have_value("porcel")
    box.focus()
    expect(page.get_by_role("option")).to_have_count(7)
    box.press("Enter")
    expect(page.locator(".query .aside")).to_have_text("12 results")
    owner = start()
    eventually(lambda: owner.get("/api/queries").json()["searches"])
    assert owner.get("/api/queries").json()["searches"] == 1


@pytest.mark.parametrize(
    ("attributes", "sent"),
    [
        ('limit="many"', {"limit": "6", "context": "/embedding"}),
        (
            'limit="900" context="off" path="/cup/" lang="en-GB"',
            {"limit": "50", "path": "/cup/", "lang": "en"},
        ),
    ],
)
def test_the_attributes_shape_the_search(page, site, server, attributes, sent):
    page.goto(embed(site, server, attributes=attributes))
    with page.expect_request("**/api/search?*") as asked:
        page.get_by_role("combobox").fill("cup")
    query = dict(parse_qsl(urlsplit(asked.value.url).query))
    assert {name: value.removeprefix(site.url("")) for name, value in query.items()} == sent | {
        "q": "cup",
        "typing": "1",
    }


def test_variants_are_links_and_a_dropped_word_and_an_estimate_are_named(page, box, server):
    answer = server.get("/api/search", q="copper").json() | {"relaxed": True, "dropped": ["zinc"]}
    answer["hits"][0]["variants"] = [
        {"url": "http://127.0.0.1/june", "title": "Kettle", "difference": "June"}
    ]
    answer["hits"][0] |= {"label": "9.9 · de"}
    answer |= {"total": 5000, "approximate": True}
    page.route("**/api/search?*", lambda route: route.fulfill(json=answer))
    box.fill("copper zinc")
    expect(page.get_by_role("option", name="June", exact=True)).to_have_attribute(
        "href", "http://127.0.0.1/june"
    )
    expect(page.get_by_role("status")).to_contain_text("Missing: “zinc”")
    expect(page.get_by_role("option").last).to_have_text("See all ~5,000 results")
    expect(page.locator(".section")).to_have_text("9.9 · Deutsch")


def test_the_dialog_opens_by_its_button_and_by_keys_on_a_phone(page, site, server, shop):
    page.set_viewport_size({"width": 320, "height": 568})
    page.goto(embed(site, server, attributes="dialog"))
    box, button = page.get_by_role("combobox"), page.get_by_role("button", name="Search")
    page.locator("#other").press("/")
    expect(page.locator("#other")).to_have_value("/")
    button.focus()
    for key in ("Enter", "/", "Control+k"):
        expect(box).to_have_count(0)
        page.keyboard.press(key)
        expect(box).to_be_focused()
        page.keyboard.press("Escape")
        expect(button).to_be_focused()
    button.click()
    page.keyboard.type("cup")
    expect(page.get_by_role("option")).to_have_count(7)
    shape = page.get_by_role("dialog").bounding_box()
    assert 0 <= shape["x"] <= 320 - shape["width"] and 0 <= shape["y"] <= 568 - shape["height"]
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.wait_for_url(shop.url("/cup/*"))


def test_the_panel_escapes_a_clipping_parent_and_stays_on_the_screen(page, site, server, shop):
    page.set_viewport_size({"width": 320, "height": 568})
    page.goto(embed(site, server, "div { margin-top: 480px; overflow: hidden; transform: scale(1) }"))
    page.get_by_role("combobox").fill("cup")
    first = page.get_by_role("option").first
    expect(first).to_be_in_viewport(ratio=1)
    panel = page.locator(".panel").bounding_box()
    assert 0 <= panel["y"] < panel["y"] + 300 < panel["y"] + panel["height"] <= 490
    first.click()
    page.wait_for_url(shop.url("/cup/*"))


def test_a_hit_opens_at_its_section(page, site, start, crawl):
    guide = site.page(
        "/guide", f'{prose(1)}</p><h2 id="care">Care</h2><p>😀😀 Descale often. {prose(2)}', title="Guide"
    )
    with ThreadPoolExecutor(1) as thread:  # Playwright occupies this thread's event loop
        thread.submit(crawl, guide).result()
    page.goto(embed(site, start(visitors=True, allow_origins=("*",))))
    page.get_by_role("combobox").fill("descal")
    expect(page.locator(".section")).to_have_text("› Care")
    expect(page.locator("mark")).to_have_text("Descale")
    page.get_by_role("option").click()
    page.wait_for_url(f"{guide}#care*")


def test_hostile_titles_and_queries_stay_text(page, box):
    box.fill("самовар")
    expect(page.get_by_role("option").locator("b")).to_have_text(HOSTILE_TITLE)
    expect(page.get_by_role("option")).to_contain_text("<img src=x onerror=alert(1)>")
    box.fill("<zzzz>{n}$&")
    expect(page.get_by_role("status")).to_have_text("Nothing found for “<zzzz>{n}$&”")
    expect(page.locator("onefold-search").locator("img, script, textarea, zzzz")).to_have_count(0)


def test_a_slow_reply_does_not_replace_a_later_one(page, box):
    held = []
    page.evaluate(
        "window.asked = []; const real = fetch;"
        "fetch = (url, how) => (asked.push(how.signal), real(url, how)); 0"
    )
    page.route("**/api/search?q=copper&*", lambda route: held.append(route))
    with page.expect_request("**/api/search?q=copper&*"):
        box.fill("copper")
    box.fill("teapot")
    expect(page.get_by_role("option").first.locator("b")).to_have_text("Teapot")
    assert page.evaluate("window.asked.map(signal => signal.aborted)") == [True, False]
    held[0].continue_()
    expect(page.get_by_role("option").first.locator("b")).to_have_text("Teapot")


def test_a_server_that_is_down_is_said_and_leaves_no_old_results(page, site, shop, data):
    with serving(data, visitors=True, allow_origins=("*",)) as server:
        page.goto(address := embed(site, server))
        page.get_by_role("combobox").fill("copper")
        expect(page.get_by_role("option")).to_have_count(1)
    page.get_by_role("combobox").fill("teapot")
    expect(page.get_by_role("status")).to_have_text("Search is not available right now.")
    expect(page.get_by_role("option")).to_have_count(0)
    with page.expect_request("**/api/search?q=teapot&*"):  # Enter tries again, and opens no error page
        page.keyboard.press("Enter")
    assert page.url == address


def test_it_fits_a_phone_follows_the_pages_theme_and_takes_the_sites_colours(page, site, server):
    page.set_viewport_size({"width": 320, "height": 600})
    page.goto(
        embed(site, server, "onefold-search { width: 120px; margin-left: auto; --onefold-accent: #008000 }")
    )
    box = page.get_by_role("combobox")
    box.fill("cup")
    expect(page.get_by_role("option").first.locator("b")).to_have_css("color", "rgb(0, 128, 0)")
    panel = page.locator(".panel").bounding_box()
    assert 0 <= panel["x"] < panel["x"] + 290 < panel["x"] + panel["width"] <= 320
    expect(box).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    for change, background in (
        ("", light := "rgb(255, 255, 255)"),  # the site has no dark theme
        ("document.body.style.color = 'oklch(90% 0 0)'", dark := "rgb(32, 31, 28)"),
        ("box.setAttribute('theme', 'light')", light),
        ("document.body.style.color = ''; box.setAttribute('theme', 'system')", dark),
        ("box.removeAttribute('theme')", light),
        ("document.documentElement.style.colorScheme = 'light dark'", dark),
    ):
        page.locator("onefold-search").evaluate(f"box => {{ {change} }}")
        expect(box).to_have_css("background-color", background)


def test_the_servers_own_box_offers_suggestions(page, shop, start):
    page.goto(f"{start(base_path='/find').origin}/find/")
    page.locator("input[name=q]").fill("teap")
    expect(page.locator("datalist option[value=Teapot]")).to_have_count(1)
