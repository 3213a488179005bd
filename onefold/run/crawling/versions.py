"""Names the versions of a manual that its site lists and that the crawl did not reach."""

from collections.abc import Iterator

from onefold.crawler.content.codings import decode_content
from onefold.crawler.content.formats.versions import listed_versions
from onefold.crawler.record.observations import VERSION_LISTS
from onefold.crawler.record.revalidation import stored_response
from onefold.dedup.urls.keys import seen_key
from onefold.run.folder import Run
from onefold.store.records import Stage

_NAMED = 5


def uncrawled_versions(run: Run) -> Iterator[str]:
    """Yields a note for each list of versions that names one which was not crawled."""
    tables = run.tables

    def is_crawled(url: str) -> bool:
        number = tables.number_of(seen_key(url))
        return bool(number) and tables.pages[number].stage != Stage.SKIPPED

    for number in tables.recall(VERSION_LISTS, list[int]) or ():
        page = tables.pages.get(number)
        if page is None or (response := stored_response(tables, page)) is None:
            continue
        content = decode_content(response.body, response.headers, run.config.crawl.limits.body_bytes)
        missed = [urls[0] for urls in listed_versions(content, page.url) if not any(map(is_crawled, urls))]
        if missed:
            more = f" and {len(missed) - _NAMED} more" if len(missed) > _NAMED else ""
            yield (
                f"{page.url} lists versions that were not crawled: {', '.join(missed[:_NAMED])}{more}. "
                "Add those that you want as seeds."
            )
