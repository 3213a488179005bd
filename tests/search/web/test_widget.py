"""The widget in Chromium, on a page of another origin."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.search.web.conftest import serving
from tests.search.web.shop import HOSTILE_TITLE
from tests.site import prose

expect = pytest.importorskip("playwright.sync_api").expect


def embed(site, server, style=""):
    policy = f"default-src 'none'; style-src 'self'; script-src {server.origin}; connect-src {server.origin}"
    site.add("/site.css", style, headers={"Content-Type": "text/css"})
    markup = (
        '<!doctype html><meta name="viewport" content="width=device-width">'
        '<link rel="stylesheet" href="/site.css">'
        f'<script src="{server.origin}/widget.js" defer></script>'
        '<onefold-search></onefold-search><a href="/">Next</a>'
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
    (counted,) = start().get("/api/queries").json()["commonest"]
    assert counted == {"query": "porcel", "searches": 1, "clicks": 1, "hits": 12}


def test_enter_alone_opens_the_page_of_results(page, box, server):
    box.fill("copper")
    box.press("Enter")
    page.wait_for_url(f"{server.origin}/?q=copper")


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


def test_it_fits_a_phone_follows_the_dark_and_takes_the_sites_colours(page, site, server):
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
    expect(box).to_have_css("background-color", "rgb(32, 31, 28)")


def test_the_servers_own_box_offers_suggestions(page, shop, start):
    page.goto(f"{start(base_path='/find').origin}/find/")
    page.locator("input[name=q]").fill("teap")
    expect(page.locator("datalist option[value=Teapot]")).to_have_count(1)
