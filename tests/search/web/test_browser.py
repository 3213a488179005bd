from urllib.parse import urlencode

import pytest

from onefold.search.web.access import AccessPolicy
from tests.search.web.shop import HOSTILE

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect


@pytest.fixture
def page(browser):
    with browser.new_context(java_script_enabled=False) as context:
        yield context.new_page()


def test_from_a_query_to_a_cluster_a_diff_and_a_pin(page, client, shop):
    printed = shop.url("/archive/print/kettle")
    page.goto(client.unlock_url)
    page.get_by_role("searchbox").fill("copper kettle")
    page.keyboard.press("Enter")
    page.get_by_text("5 duplicates folded").click()
    page.get_by_role("link", name="Inspect the cluster").click()
    expect(page.locator(".lede")).to_contain_text("One page at 6 URLs")

    page.locator(".picture.wide .node.is-declared").click()
    expect(page.locator("h1")).to_have_text("These two are one page")
    expect(page.locator("ins").last).to_have_text("Printed on recycled vellum.")

    page.get_by_role("button", name="Pin").click()
    expect(page.get_by_role("status")).to_contain_text(f"Pinned {printed}")
    assert client.get("/api/search", q="copper").json()["hits"][0]["url"] == printed
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("status")).to_contain_text("is undone")
    assert client.get("/api/search", q="copper").json()["hits"][0]["url"] == shop.url("/kettle")


def test_the_keyboard_reaches_the_duplicates_and_the_page(page, client, shop):
    page.goto(f"{client.origin}/?q=copper")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")  # skips to the results
    for _ in ("title", "duplicates"):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".duplicates")).to_be_visible()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    expect(page).to_have_url(shop.url("/kettle"))
    assert "Referer" not in [request for request in shop.log if request.path == "/kettle"][-1].headers


def test_the_token_brings_the_buttons(page, shop, start):
    client = start(AccessPolicy(exposed=False, token="sesame"))
    page.goto(f"{client.origin}/cluster?url={shop.url('/kettle')}")
    expect(page.get_by_role("button", name="Split")).to_have_count(0)
    page.get_by_role("link", name="Read-only: unlock").click()
    page.get_by_label("Token").fill("sesame")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Split").first.click()
    expect(page.locator(".lede")).to_contain_text("One page at 5 URLs")


def test_a_form_on_another_site_is_refused(page, client, shop, site):
    fields = f'<input name="kind" value="split"><input name="url" value="{shop.url("/copies/of/kettle")}">'
    page.goto(site.add("/", f'<form method="post" action="{client.origin}/overrides">{fields}<button>Go'))
    page.get_by_role("button").click()
    expect(page.locator("h1")).to_have_text("Not allowed")


def test_every_page_fits_a_phone_and_keeps_its_own_policy(browser, client, shop):
    kettle, hostile = shop.url("/kettle"), shop.url(HOSTILE)
    targets = ["/", "/?q=copper", "/clusters", "/urls", "/why", "/rules", "/stats", "/audit", "/overrides"]
    targets += [
        f"{path}?{urlencode({'url': url})}"
        for path in ("/cluster", "/why", "/text")
        for url in (kettle, hostile)
    ]
    targets += ["/fixes", "/review", "/changes", f"/changes?{urlencode({'url': hostile})}"]
    targets.append(f"/why?{urlencode({'url': kettle, 'other': hostile})}")
    with browser.new_context(viewport={"width": 320, "height": 640}, color_scheme="dark") as context:
        page, complaints, requests = context.new_page(), [], []
        page.on("console", lambda message: complaints.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(client.unlock_url)
        for target in targets:
            page.goto(client.origin + target)
            page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
            assert page.evaluate("document.documentElement.scrollWidth") == 320, target
        expect(page.locator("body")).to_have_css("background-color", "rgb(23, 22, 20)")
    assert complaints == []
    assert all(url.startswith(client.origin) for url in requests)
