"""An editor's jobs in Chromium, by keyboard and at a phone's size.

Playwright occupies this thread's event loop, so tests that crawl in this process belong elsewhere.
"""

from pathlib import Path
from urllib.parse import urljoin

import pytest

from tests.search.web.conftest import eventually
from tests.search.web.test_sites import found, when_idle
from tests.site import prose

expect = pytest.importorskip("playwright.sync_api").expect

pytestmark = pytest.mark.slow


def test_from_an_empty_folder_to_a_box_on_the_site_by_keyboard_on_a_phone(site, start, browser):
    site.page("/", links=[site.page("/kettle", f"A copper kettle. {prose(1)}", title="Kettle")])
    client = start()
    link = client.unlock_url.replace("127.0.0.1", "localhost")  # so that the mail is on another site
    with browser.new_context(viewport={"width": 320, "height": 568}) as context:
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        page, complaints = context.new_page(), []
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(site.add("/mail", f'<link rel="icon" href="data:,"><a href="{link}">Unlock</a>'))
        page.get_by_role("link").press("Enter")
        expect(page.get_by_label("The site's address")).to_be_focused()
        page.keyboard.type(f"{site.host}\n")
        expect(page.locator("h1")).to_have_text("Your search is ready", timeout=90_000)
        page.get_by_role("combobox").fill("copper")
        expect(page.get_by_role("option").locator("b")).to_have_text("Kettle")
        page.get_by_role("button", name="Copy").press("Enter")
        expect(page.get_by_role("button", name="Copied")).to_be_visible()
        lines = page.evaluate("navigator.clipboard.readText()")

        page.goto(site.add("/with-box", f'<!doctype html><link rel="icon" href="data:,">{lines}'))
        page.keyboard.press("Tab")
        page.keyboard.type("copper\n")
        expect(page.locator(".hit h2")).to_have_text("Kettle")
        client.stranger.get("/visitors/", q="brewer")
        for path in ("/box", "/sites", "/queries", "/removal?kind=block&of=/kettle"):
            page.goto(urljoin(link, path))
            page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
            assert page.evaluate("document.documentElement.scrollWidth") == 320, path
        page.get_by_role("button", name="Block").press("Enter")
        expect(page.get_by_role("status")).to_contain_text("Blocked /kettle")
    assert complaints == []


def test_the_everyday_jobs_by_keyboard_on_a_phone_with_no_javascript(site, start, browser):
    links = [site.page(f"/{n}", f"A kettle. {prose(n)}") for n in range(3)]
    Path("config.toml").write_text("[crawl]\ndelay = 600")
    client = start()
    with browser.new_context(viewport={"width": 320, "height": 568}, java_script_enabled=False) as context:
        page = context.new_page()

        def choose(name, role="button"):
            with page.expect_navigation():
                page.get_by_role(role, name=name).first.press("Enter")

        def enter(label, text):
            page.get_by_label(label).first.fill(text)
            with page.expect_navigation():
                page.keyboard.press("Enter")

        def wait_for_the_end():
            when_idle(client)
            page.reload()

        page.goto(client.unlock_url)
        enter("The site's address", site.page("/", links=[*links, "/broken"]))
        eventually(lambda: site.requests)
        choose("Stop")
        wait_for_the_end()
        expect(page.locator("#crawl h2")).to_contain_text("Stopped before the end")
        Path("config.toml").write_text("[crawl]\ndelay = 0")
        choose("Resume")
        wait_for_the_end()
        assert sorted(found(client, "kettle")) == links

        for n in (0, 1):
            site.page(f"/{n}", f"A samovar. {prose(n)}")
        page.goto(f"{client.origin}/why?url=/0")
        choose("Refresh it")
        wait_for_the_end()
        expect(page.locator("#refreshed")).to_contain_text("Indexed")
        assert found(client, "samovar") == links[:1]
        choose("Refresh all")
        wait_for_the_end()
        assert sorted(found(client, "samovar")) == links[:2]

        client.stranger.get("/visitors/", q="urn")
        choose("Visitors", "link")
        page.locator("summary").first.press("Enter")
        enter("The site's word for it", "samovar")
        expect(page.get_by_text("Mended").first).to_be_visible()

        choose("Audit", "link")
        choose("Accept")
        assert "broken-link" not in [each["kind"] for each in client.get("/api/audit").json()]
        choose("Decisions", "link")
        choose("Undo")
        assert "broken-link" in [each["kind"] for each in client.get("/api/audit").json()]

        choose("Look up a URL", "link")
        page.locator("input[name=url]").first.fill("/1")
        with page.expect_navigation():
            page.keyboard.press("Enter")
        choose("Forget…", "link")
        choose("Forget")
        wait_for_the_end()
        assert found(client, "samovar") == links[:1]
        choose("Remove", "link")
        choose("Remove")
        expect(page.locator("h1")).to_have_text("Which site?")
        assert found(client, "kettle") == []
