"""Queues the known pages that may look different, when the rendering settings have changed."""

import msgspec

from onefold.crawler.content import media
from onefold.crawler.content.codings import CodingError, TooLargeError, decode_content
from onefold.crawler.render.templates import template_of
from onefold.dedup.urls.patterns import Patterns
from onefold.run.folder import Run
from onefold.store.records import Observation, Stage

_RENDERED_WITH = "rendered_with"


def start_rendering(run: Run) -> float:
    """Queues those pages if need be. Returns the time at which today's rendering settings came into force."""
    tables, crawl = run.tables, run.config.crawl
    always, never = Patterns(crawl.rendering.always), Patterns(crawl.rendering.never)
    today = msgspec.json.encode([crawl.render, crawl.rendering.always, crawl.rendering.never]).decode()
    before, since = tables.recall(_RENDERED_WITH, tuple[str, float]) or ("", 0.0)
    if before == today:
        return since
    for number, page in tables.pages.items() if crawl.render else ():
        seen = page.seen
        if page.stage != Stage.DONE or page.role != "page" or seen is None:
            continue
        if never.matches(page.url):
            is_affected = seen.rendered
        else:
            is_affected = _is_plain_html(seen) and (always.matches(page.url) or _may_gain(run, seen))
        if is_affected:
            run.frontier.admission.requeue(number, page)
    tables.remember(_RENDERED_WITH, (today, run.progress.started))
    return run.progress.started


def _is_plain_html(seen: Observation) -> bool:
    return seen.status == 200 and seen.media_type in (media.HTML, media.XHTML) and not seen.rendered


def _may_gain(run: Run, seen: Observation) -> bool:
    capture = run.tables.captures[seen.capture]
    body = run.tables.body(capture.body) if capture.body else b""
    fingerprint = run.tables.fingerprints.get(seen.text) if seen.text else None
    try:
        markup = decode_content(body, capture.headers, run.config.crawl.limits.body_bytes)
    except (CodingError, TooLargeError):
        return False
    return template_of(markup, fingerprint) is not None
