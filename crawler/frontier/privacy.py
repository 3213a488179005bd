"""Keeps track of which URLs a public page, seed or sitemap has led to.

A page that asks for no password may still be a secret, as a share link or a signed download is. So a URL
stays private until something public leads to it, and that is never taken back.
"""

from collections.abc import Iterable

from onefold.crawler.frontier import transitions
from onefold.crawler.frontier.leads import Lead
from onefold.store.views import LinkTables


def is_public_lead(tables: LinkTables, lead: Lead) -> bool:
    """Whether a lead comes from a public page. Seeds and robots.txt count as page 0, which is public."""
    return not lead.is_private and lead.found_on not in tables.pages.private


def note_public_leads(tables: LinkTables, numbers: Iterable[int]) -> None:
    """Makes these URLs public, and all that they lead to, except the pages that need a login."""
    waiting = list(numbers)
    while waiting:
        number = waiting.pop()
        if number in tables.pages.private and (page := tables.pages[number]).no_public_lead:
            transitions.note_public_lead(page)
            tables.pages.put(number, page)
            if not page.private:
                waiting += _led_to_by(tables, number)


def hide_behind_private(tables: LinkTables, undecided: set[int]) -> None:
    """Hides those of `undecided` that only private pages lead to.

    It is for URLs that came in no order, as an archive's do.
    """
    waiting = list(tables.pages.private.keys())
    if not waiting:
        return
    while waiting:
        for target in _led_to_by(tables, waiting.pop()):
            if target in undecided:
                undecided.remove(target)
                page = tables.pages[target]
                transitions.hide(page)
                tables.pages.put(target, page)
                waiting.append(target)
    for number in range(1, len(tables.pages) + 1):
        if number not in tables.pages.private:
            note_public_leads(tables, _led_to_by(tables, number))


def _led_to_by(tables: LinkTables, number: int) -> list[int]:
    page = tables.pages[number]
    named = (page.seen.redirect, page.seen.declared) if page.seen else ()
    return [target for target in (*tables.link_targets(number), *named, page.twin) if target]
