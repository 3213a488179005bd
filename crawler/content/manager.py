"""The content manager's one job: turn a response into a reading."""

import time

import xxhash
from w3lib.encoding import html_to_unicode

from onefold.crawler.content import media
from onefold.crawler.content.assets import assets_of_style
from onefold.crawler.content.codings import (
    GZIP_MAGIC,
    CodingError,
    TooLargeError,
    decode_content,
    decompress,
    gzip_start,
)
from onefold.crawler.content.dates import date_lines, date_of, last_modified
from onefold.crawler.content.declarations import Refresh, declared_in_headers
from onefold.crawler.content.envelope import envelope_of, has_content, out_of_memory, past_limit, unreadable
from onefold.crawler.content.formats import sitemaps, versions
from onefold.crawler.content.formats.drafts import BadFileError, ScannedError
from onefold.crawler.content.formats.files import FILE_TYPES, file_type, read_file
from onefold.crawler.content.formats.plaintext import document_of_text
from onefold.crawler.content.formats.webpage import Parsed, as_html, read_webpage
from onefold.crawler.content.language import language_of
from onefold.crawler.content.links import LinkRows, TooManyLinksError
from onefold.crawler.content.listings import is_index, is_listing
from onefold.crawler.content.options import ReadOptions
from onefold.crawler.content.owner import cuts_for
from onefold.crawler.messages import Reading, Response
from onefold.dedup.text.fingerprints import TEXT_ID_BYTES, analyse
from onefold.dedup.urls.keys import seen_key
from onefold.store.documents import Document, main_hash_of, pack_document
from onefold.store.reasons import Exclusion, Failure
from onefold.store.records import LinkFlag

_AT_ONCE_SECONDS = 3  # No one reads a page that is replaced this soon.
_NOTICE_SECONDS = 30
_NOTICE_CHARACTERS = 300  # A page this short may say no more than that it has moved.
_TITLE_CHARACTERS = 500
_MAIL_HEAD_CHARACTERS = 8000
_GZIP_PEEK = 1 << 13


class _SitemapTooLargeError(Exception):
    pass


def read(response: Response, options: ReadOptions) -> Reading:
    """Never raises: whatever goes wrong with a page is part of its reading."""
    started = time.thread_time()
    reading = _read_or_say_why_not(response, options)
    reading.cpu = time.thread_time() - started
    return reading


def _read_or_say_why_not(response: Response, options: ReadOptions) -> Reading:
    reading, limits = envelope_of(response), options.limits
    try:
        if has_content(response):
            _read_content(response, options, reading)
        return reading
    except TooLargeError:
        return past_limit(response, f"The body is larger than {limits.body_bytes:,} bytes", "body_bytes")
    except _SitemapTooLargeError:
        size = f"The sitemap is larger than {limits.sitemap_bytes:,} bytes"
        return past_limit(response, size, "sitemap_bytes")
    except TooManyLinksError:
        return past_limit(response, f"It links to more than {limits.links_per_page:,} URLs", "links_per_page")
    except CodingError as error:
        return unreadable(response, Failure.ENCODING, str(error))
    except BadFileError as error:
        return unreadable(response, Failure.PARSE, str(error))
    except ScannedError:
        reading.excluded = Exclusion.EMPTY
        reading.detail = "It has pictures but no text, as a scan has. Run OCR on it."
        return reading
    except MemoryError:
        pass  # It is answered below, when the traceback no longer holds what filled the memory.
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # No page may end a crawl, and a Rust library's panic is no Exception.
        return unreadable(response, Failure.PARSE, f"It could not be read ({type(error).__name__}).")
    return out_of_memory(response, limits.parse_memory_bytes)


def _read_content(response: Response, options: ReadOptions, reading: Reading) -> None:
    if response.truncated:
        _exclude_for_type(reading)
        return
    content = decode_content(response.body, response.headers, options.limits.body_bytes)
    reading.checksum = xxhash.xxh3_128_digest(content)
    reading.media_type = file_type(media.sniffed_type(reading.media_type, content), response.url, content)
    links = LinkRows(response.url, options.limits.links_per_page, routes=options.routes or response.rendered)
    _read_sitemap(content, response, options, links, reading)
    if reading.is_sitemap:
        return
    if response.role == "sitemap":
        reading.excluded, reading.detail = Exclusion.TYPE, "It is not a sitemap or a feed."
        return

    declared = declared_in_headers(response.headers, options.agent, links)
    parsed = None
    if reading.media_type in (media.HTML, media.XHTML) and (response.role != "asset" or _is_markup(content)):
        encoding, text = _decode(content, response)
        text = as_html(text) if reading.media_type == media.XHTML else text
        parsed = read_webpage(text, encoding, response, options, declared, links)
    elif response.role != "asset" and reading.media_type in media.PLAIN_TYPES:
        text = media.plain_text(content, response.headers, response.url)
        document = document_of_text(text)
        head = [line for line in text[:_MAIL_HEAD_CHARACTERS].splitlines() if line.startswith("Date:")]
        parsed = Parsed(document, date_of(response, document, date_lines(head)))
    elif response.role != "asset" and reading.media_type in FILE_TYPES:
        parsed = read_file(reading.media_type, content, response, options.limits, links)

    refresh = declared.refresh
    if refresh and refresh.target and seen_key(refresh.target) != seen_key(response.url):
        if _is_redirect(refresh, parsed):
            reading.redirect = refresh.target
            return
        links.add(refresh.target, LinkFlag.FURNITURE)
    reading.declared, reading.noindex = declared.canonical, declared.noindex
    if parsed is None and (response.role == "asset" or options.assets):
        _read_asset(content, response, reading, links)
    elif parsed is None:
        _exclude_for_type(reading)
    links.write(reading, nofollow=declared.nofollow)
    if parsed is not None and cuts_for(response.url, options.rules).links_only:
        reading.excluded = Exclusion.LINKS_ONLY
    elif parsed is not None:
        _complete(parsed.document, declared.language)
        _describe(parsed, response, links.in_main_text(), reading)


def _decode(content: bytes, response: Response) -> tuple[str, str]:
    return html_to_unicode(media.content_type(response.headers), content, url=response.url)


def _is_markup(content: bytes) -> bool:
    """Servers label many a script and image as HTML."""
    return media.sniffed_type("", content) == media.HTML or media.root_element(content) == "html"


def _exclude_for_type(reading: Reading) -> None:
    reading.excluded = Exclusion.TYPE
    reading.detail = (
        f"Its type is {reading.media_type or 'unknown'}; only HTML, text, PDF and office files are indexed."
    )


def _read_sitemap(
    content: bytes, response: Response, options: ReadOptions, links: LinkRows, reading: Reading
) -> None:
    """If the content is a sitemap or a feed, add its entries to `links`, and say what is wrong with it."""
    if response.role == "sitemap" and versions.is_version_list(response.url):
        reading.is_sitemap = bool(versions.listed_versions(content, response.url))
        return
    is_gzipped = content.startswith(GZIP_MAGIC)
    root = media.root_element(gzip_start(content, _GZIP_PEEK) if is_gzipped else content)
    is_xml = root in sitemaps.ROOTS
    if response.role == "asset" or not (is_xml or (response.role == "sitemap" and not root)):
        return
    try:
        content = decompress(content, "gzip", options.limits.sitemap_bytes) if is_gzipped else content
    except TooLargeError:
        raise _SitemapTooLargeError from None
    if len(content) > options.limits.sitemap_bytes:
        raise _SitemapTooLargeError
    text = _decode(content, response)[1]
    listed = sitemaps.listed_in_xml(text, root, response.url) if is_xml else sitemaps.listed_in_text(text)
    dates: dict[str | None, float] = {}
    try:
        for href, flag, date in listed:
            links.add(href, flag)
            target = links.locate(href)
            dates[target] = date or dates.get(target, 0.0)
        reading.detail = sitemaps.fault_of(text, root, len(dates)) if is_xml else None
    except TooManyLinksError:
        most = options.limits.links_per_page
        reading.detail = (
            f"Only its first {most:,} URLs were read. Raise crawl.limits.links_per_page for the rest."
        )
    reading.is_sitemap = is_xml or bool(dates)
    links.write(reading)
    reading.link_dates = [dates[url] for url in reading.link_urls]


def _read_asset(content: bytes, response: Response, reading: Reading, links: LinkRows) -> None:
    if not content:
        reading.excluded, reading.detail = Exclusion.EMPTY, "The file is empty."
        return
    reading.text = reading.content_key = reading.checksum[:TEXT_ID_BYTES]
    if reading.media_type == media.CSS or response.url.partition("?")[0].endswith(".css"):
        for href in assets_of_style(_decode(content, response)[1]):
            links.add(href, LinkFlag.ASSET)


def _is_redirect(refresh: Refresh, parsed: Parsed | None) -> bool:
    """Whether a refresh to another URL stands in for the page, rather than following it."""
    if parsed is None or not parsed.document.blocks:
        return True
    if refresh.is_conditional:
        return parsed.is_bare
    is_notice = sum(map(len, parsed.document.blocks)) < _NOTICE_CHARACTERS
    return refresh.seconds <= (_NOTICE_SECONDS if is_notice else _AT_ONCE_SECONDS)


def _complete(document: Document, declared_language: str) -> None:
    """Add what is worked out alike for every format."""
    document.language = language_of(document, document.language, declared_language)
    document.title = document.title[:_TITLE_CHARACTERS]
    if marked := [at for at, block in enumerate(document.blocks) if block[:1] == ">"]:  # Mail quotes so.
        document.quoted = sorted({*document.quoted, *marked})


def _describe(parsed: Parsed, response: Response, links: list[tuple[str, str]], reading: Reading) -> None:
    """`links` are the text and the target of each link in the main text."""
    document = parsed.document
    reading.is_listing = is_listing(document, response.url, dict(links))
    reading.is_index = is_index(document, response.url, [target for _, target in links])
    reading.title = document.title or document.heading[:_TITLE_CHARACTERS]
    reading.date, reading.images = parsed.date, parsed.images
    reading.modified = None if parsed.date else last_modified(response)
    reading.needs_script, reading.is_sign_in = parsed.needs_script, parsed.is_sign_in
    analysis = analyse(document, response.url, response.time) if document.blocks else None
    if analysis is None:
        reading.excluded, reading.is_shell = Exclusion.EMPTY, parsed.is_shell
        unless = ", unless JavaScript adds some" if parsed.needs_script else ""
        reading.detail = (
            "The page is empty without JavaScript." if parsed.is_shell else f"It has no text{unless}."
        )
        return
    reading.document_key, reading.packed_document = pack_document(document)
    reading.main_hash = main_hash_of(document)
    reading.text, reading.content_key = analysis.text, analysis.content
    reading.fingerprint, reading.phrases = analysis.fingerprint, analysis.phrases
