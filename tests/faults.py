"""A site to crawl under faults, and all that must come out as in an undisturbed crawl."""

from collections import Counter

from tests.site import prose


def fill(site, pages):
    """A tree of pages. Each ten hold a copy and a near copy, and link to a redirect and to nothing."""
    for number in range(pages):
        links = [f"/page-{child}" for child in range(4 * number + 1, min(4 * number + 5, pages))]
        original = number - number % 10 if number % 10 in (3, 7) else number
        text = f"Kettle. {prose(original, 240)}{' Descale it.' if number % 10 == 7 else ''}"
        if number % 10 == 5:
            links += [site.redirect(f"/old-{number}", f"/page-{number}"), f"/missing-{number}"]
            links += [f"/page-{number}?utm_source=mail"]
        site.page(f"/page-{number}", text, title=f"Page {original}", links=links)
    return site.url("/page-0")


def outcome(folder):
    with folder.tables() as tables:
        # A request that was repeated must not be recorded twice.
        captures = Counter(capture.url for capture in tables.captures.values() if capture.role == "page")
    results = folder.search("kettle", limit=100)
    return {
        "check": folder.check(),
        "states": folder.states(),
        "clusters": folder.clusters(),
        "captures": captures,
        "hits": (results.total, folder.search("descale").total),
    }
