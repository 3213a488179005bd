"""Writes the public pages as a Pagefind bundle, which searches in the browser with no server of ours."""

import asyncio
import re
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from html import escape
from pathlib import Path
from typing import Any

from msgspec import Struct

from onefold.dedup.states import observed
from onefold.search.reports.times import plain_time
from onefold.store.documents import UNTITLED, Document, Section
from onefold.store.errors import OnefoldError, UsageError
from onefold.store.records import Page
from onefold.store.store import Store

_ENTRY = "pagefind-entry.json"
_OF_A_BUNDLE = re.compile(r"pagefind[.-].+|wasm\..+|index|fragment|filter")
_LANGUAGE = re.compile(r"[a-z]{2,3}\b")
_DEEPEST_HEADING = 6
_WRITING_LOOKS, _BETWEEN_LOOKS = 600, 0.05
_NOTHING_PUBLIC = "The folder holds no public page, so there is nothing to search."


class _NothingPublicError(OnefoldError):
    pass


class Bundle(Struct):
    file: str  # the folder
    rows: int
    languages: dict[str, int]  # pages by language
    left_out: int  # private pages


class _PromptLoop(asyncio.SelectorEventLoop):
    """An event loop that skips short sleeps.

    Pagefind's client sleeps 0.1 s before it reads each answer, which would allow ten pages a second.
    """

    def call_later(self, delay: float, *args: Any, **options: Any) -> Any:  # type: ignore[override]
        return super().call_later(0 if delay < 1 else delay, *args, **options)


def export_pagefind(
    store: Store, target: Path, on_progress: Callable[[int, int], None] = lambda done, total: None
) -> Bundle:
    """Replaces an earlier bundle whole, so that none of its files keeps a page that has left."""
    _require_replaceable(target)
    folder = target.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
        new, bundle = Path(scratch, "new"), Bundle(str(target), 0, {}, 0)
        try:
            with asyncio.Runner(loop_factory=_PromptLoop) as runner:
                runner.run(_write(_pages(store, bundle, on_progress), new))
        except _NothingPublicError:
            if not (folder / _ENTRY).exists():
                raise
            # Every page in the old bundle has become private, or has left.
            folder.rename(Path(scratch, "old"))
            raise OnefoldError(f"{_NOTHING_PUBLIC} The earlier bundle in {target} was removed.") from None
        if folder.exists():
            folder.rename(Path(scratch, "old"))
        new.rename(folder)
    return bundle


def _require_replaceable(target: Path) -> None:
    if not target.exists():
        return
    names = [entry.name for entry in target.iterdir()] if target.is_dir() else [""]
    if names and not (_ENTRY in names and all(map(_OF_A_BUNDLE.fullmatch, names))):
        example = f", such as {target / 'pagefind'}" if target.is_dir() else ""
        raise UsageError(f"{target} holds more than a Pagefind bundle. Name a folder of its own{example}.")


async def _write(pages: Iterator[tuple[str, str]], folder: Path) -> None:
    try:
        from pagefind.service import PagefindService
    except ImportError as error:
        raise OnefoldError('This needs Pagefind. Install it with `pip install ".[pagefind]"`.') from error

    async with PagefindService() as service:
        index = await service.create_index()
        for url, html in pages:
            await index.add_html_file(url=url, content=html)
        await index.write_files(str(folder))
        wait_until_written(folder)


def wait_until_written(folder: Path) -> None:
    """Pagefind says that it is done before it has filled its last files. Ending it would leave them empty."""
    before = None
    for _ in range(_WRITING_LOOKS):
        sizes = {file: file.stat().st_size for file in folder.rglob("*") if file.is_file()}
        if sizes == before and all(sizes.values()):
            return
        before = sizes
        time.sleep(_BETWEEN_LOOKS)
    raise OnefoldError("Pagefind left a file empty. Is the disk full?")


def _pages(
    store: Store, bundle: Bundle, on_progress: Callable[[int, int], None]
) -> Iterator[tuple[str, str]]:
    """Each public canonical page's URL and HTML, counted in `bundle`."""
    with store.read() as tables:
        canonicals = [number for number, place in tables.memberships.items() if not place.reason]
        bundle.left_out = sum(number in tables.pages.private for number in canonicals)
    by_language = Counter(_language(document) for _, document in _public(store, canonicals))
    if not by_language:
        raise _NothingPublicError(_NOTHING_PUBLIC)
    # Pagefind would add the pages of no known language to any one index, where few would find them.
    commonest = max(filter(None, by_language), key=by_language.__getitem__, default="")
    languages = Counter[str]()
    for page, document in _public(store, canonicals):
        on_progress(languages.total(), by_language.total())
        languages[language := _language(document) or commonest] += 1
        yield page.url, "\n".join(_html(page, document, language))
    bundle.rows, bundle.languages = languages.total(), dict(languages.most_common())


def _public(store: Store, numbers: list[int]) -> Iterator[tuple[Page, Document]]:
    """Yields the public pages, each from its own snapshot.

    A long one would make a running crawl's store grow.
    """
    for number in numbers:
        with store.read() as tables:
            page = tables.pages.get(number)
            if not (page and page.seen and page.seen.is_readable) or page.private:
                continue
            document = tables.document(page.seen.document)
        yield page, document


def _language(document: Document) -> str:
    """A page's language without its region.

    Pagefind searches one language at a time, and a PDF names no region.
    """
    found = _LANGUAGE.match(document.language)
    return found[0] if found else ""


def _html(page: Page, document: Document, language: str) -> Iterator[str]:
    """Writes any kind of document as a plain HTML page. Pagefind links to the headings that have an id."""
    seen = observed(page)
    yield f'<html lang="{language}"><head>' if language else "<html><head>"
    yield _meta("meta", "title", document.title or document.heading or page.url)
    yield _meta("filter", "type", seen.media_type)
    if seen.date:
        yield _meta("sort", "date", plain_time(seen.date))
    yield "</head><body>"
    if not document.heading:
        yield _element("h1", document.title)
    sections = {section.start: section for section in document.sections}
    yield _element("p", document.hidden.get(-1, ""))
    for at, block in enumerate(document.blocks):
        yield _opening(sections[at], block) if at in sections else _element("p", block)
        yield _element("p", document.hidden.get(at, ""))
    for lines in (*document.details, document.description, document.labels, document.comments):
        yield _element("p", lines)
    yield "</body></html>"


def _opening(section: Section, block: str) -> str:
    """The heading of a section. One that has none, such as a PDF's page, is named after its anchor."""
    if section.level == UNTITLED:
        name = section.anchor.replace("=", " ")
        return _element(f"h{_DEEPEST_HEADING}", name, section.anchor) + _element("p", block)
    return _element(f"h{min(section.level, _DEEPEST_HEADING)}", block, section.anchor)


def _element(tag: str, text: str, anchor: str = "") -> str:
    named = f' id="{escape(anchor)}"' if anchor else ""
    return f"<{tag}{named}>{escape(text)}</{tag}>" if text else ""


def _meta(role: str, name: str, value: str) -> str:
    return f'<meta data-pagefind-{role}="{name}[content]" content="{escape(value)}">'
