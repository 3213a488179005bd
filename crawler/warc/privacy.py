"""Decides which imported pages are private, and which captures an archive for the public may hold."""

from onefold.crawler.frontier import transitions
from onefold.crawler.frontier.privacy import hide_behind_private, note_public_leads
from onefold.dedup.urls.keys import path_of, seen_key
from onefold.store.reasons import FoundBy
from onefold.store.records import Stage
from onefold.store.tables import Tables

_JUDGED = "imports_judged_up_to"
_IS_UNJUDGED = "import_is_unjudged"


def correct_credentials(tables: Tables, number: int, *, sent: bool) -> None:
    """Updates a capture that is imported again, if the user now says otherwise of its being public."""
    capture = tables.captures[number]
    if not capture.imported or capture.with_credentials == sent:
        return
    capture.with_credentials = sent
    tables.captures.put(number, capture)
    url = tables.number_of(seen_key(capture.url))
    if url and (page := tables.pages[url]).seen and page.seen.capture == number:
        page.seen.with_credentials = sent
        transitions.note_credentials(page, sent=sent)
        tables.pages.put(url, page)
        if sent:
            tables.remember(_JUDGED, 0)  # The pages that it links to must be judged again.


def begin_import(tables: Tables) -> None:
    """Notes that pages are coming which may be secret. None may be folded until they are judged."""
    tables.remember(_IS_UNJUDGED, True)


def judge_killed_import(tables: Tables) -> None:
    """Every writer calls this first, since it would otherwise fold and publish what such an import left."""
    if tables.recall(_IS_UNJUDGED, bool):
        judge_imported(tables, public=False, is_complete=False)


def judge_imported(tables: Tables, *, public: bool, is_complete: bool = True) -> None:
    """Hides the newly imported pages that only private ones lead to.

    A front page is never a secret. The pages of an incomplete import are judged again by the next one, which
    may bring the private page.
    """
    first = (tables.recall(_JUDGED, int) or 0) + 1
    undecided = set()
    for number, page in tables.pages.items(first) if tables.holds_private and not public else ():
        # A URL that an archive only links to is judged now, since a later one may hold its page.
        seen = page.seen or (tables.pages[page.found_on].seen if page.found_on else None)
        if not (seen and tables.captures[seen.capture].imported):
            continue
        if path_of(page.url) == "/" or (page.found_by == FoundBy.IMPORT and not page.depth):
            note_public_leads(tables, [number])
        elif page.depth:
            undecided.add(number)
    hide_behind_private(tables, undecided)
    tables.remember(_IS_UNJUDGED, False)
    if is_complete:
        tables.remember(_JUDGED, len(tables.pages))


def is_shown_today(tables: Tables, number: int) -> bool:
    """Whether a capture is the answer that counts for a public page that is still there."""
    capture = tables.captures[number]
    url = tables.number_of(seen_key(capture.url))
    if not url or capture.with_credentials or (page := tables.pages[url]).private or not page.seen:
        return False
    is_asset = page.role == "asset" and page.stage != Stage.SKIPPED and page.seen.status < 400
    is_unjudged = capture.imported and tables.recall(_IS_UNJUDGED, bool)
    is_kept = url in tables.memberships or (is_asset and not is_unjudged)
    shown = page.seen.capture
    return is_kept and (number == shown or (page.seen.rendered and number == tables.captures[shown].previous))
