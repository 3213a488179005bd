"""What an export for the public may hold: the pages that a visitor could get today, and nothing more."""

from collections.abc import Iterator

from msgspec.structs import astuple, replace

from onefold.dedup.urls.keys import seen_key
from onefold.search.reports.export import csv_lines
from onefold.search.reports.urls import UrlRow, reported_pages, url_row
from onefold.store.records import Page
from onefold.store.tables import Tables


def was_ever_public(tables: Tables, page: Page) -> bool:
    """Whether the public may be told that a URL has gone. The address alone can be a secret."""
    if not page.private:
        return True
    open_to_all = (each for _, each in tables.history(page) if not each.with_credentials)
    was_served = any(each.status == 200 or each.failure == "forgotten" for each in open_to_all)
    return was_served and not page.no_public_lead


def public_urls_csv(tables: Tables) -> Iterator[str]:
    """The public URLs that lead to a page in the results, less the columns that tell of other pages."""

    def if_public(url: str | None) -> str | None:
        return url if url and tables.number_of(seen_key(url)) not in tables.pages.private else None

    rows = (
        url_row(tables, number, page)
        for number, page in reported_pages(tables)
        if not page.private and number in tables.memberships
    )
    shown = (replace(row, found_on=None, inlinks=0) for row in rows if if_public(row.canonical))
    return csv_lines(UrlRow.__struct_fields__, map(astuple, shown))
