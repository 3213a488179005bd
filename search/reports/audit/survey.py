"""Runs every check of the audit. That reads every URL, so callers cache it by `tables.version`."""

from collections.abc import Iterator

from onefold.search.reports.audit.canonicals import CanonicalSurvey
from onefold.search.reports.audit.contents import ContentSurvey
from onefold.search.reports.audit.findings import Fault, Untested
from onefold.search.reports.audit.links import LinkSurvey
from onefold.search.reports.audit.markup import MarkupSurvey, web_page_of
from onefold.search.reports.audit.outcomes import LinkOutcomes
from onefold.search.reports.audit.report import Audit
from onefold.store.overrides import overrides_of
from onefold.store.tables import Tables


def audit(tables: Tables) -> Audit:
    is_finished = not (len(tables.queue) or len(tables.dirty))
    accepted = (decision.subjects[0] for decision in overrides_of(tables, "accept"))
    return Audit(_survey(tables, is_finished=is_finished), accepted, is_finished=is_finished)


def _survey(tables: Tables, *, is_finished: bool) -> Iterator[Fault | Untested]:
    outcomes = LinkOutcomes(tables)
    links, markup = LinkSurvey(tables, outcomes), MarkupSurvey(tables, outcomes)
    canonicals, contents = CanonicalSurvey(tables), ContentSurvey(tables)
    for number, page in tables.pages.items():
        if page.seen is None or page.role == "probe" or page.skipped:
            continue
        web_page = web_page_of(tables, number, page)
        yield from links.of_page(number, page, web_page)
        yield from canonicals.of_page(number, page)
        yield from contents.of_page(number, page, web_page)
        if web_page:
            yield from markup.of_page(web_page)
    yield from links.of_the_rest(is_finished=is_finished)
    yield from canonicals.of_the_rest()
    yield from contents.of_the_rest()
