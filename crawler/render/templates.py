"""Guesses which pages may gain text from a browser, and learns which templates do not."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from onefold.crawler.messages import Reading
from onefold.store.documents import unpack_document
from onefold.store.records import Fingerprint

_THIN_WORDS = 50
_TRIALS = 2  # A template is dropped after so many renderings in a row that bring nothing new.
_TRIALS_OF_SHELLS = 5
_TRIALS_PER_SITE = 6
_PAGES_PER_TRIAL = 500  # A site may waste one more rendering for each so many pages.
_FIRST_AUDIT = 250  # A dropped template is tried again at this many pages, then at four times as many.
_REMEMBERED = 100_000

_SCRIPT = re.compile(rb"<script\b([^>]*)>?(.*?)(?:</script|\Z)", re.DOTALL | re.IGNORECASE)
_SOURCE = re.compile(rb"\bsrc\s*=\s*[\"']?(?:[^\"'\s?>]*/)?([^\"'\s?>]*)", re.IGNORECASE)
_DATA = re.compile(rb"\btype\s*=\s*[\"']?(?!module|\w+/(?:x-)?(?:java|ecma)script)\w", re.IGNORECASE)
_WRITES = re.compile(
    rb"innerHTML|innerText|textContent|insertAdjacent|attachShadow|createTextNode"
    rb"|fetch\(|XMLHttpRequest|import[ (]|\.(?:append|prepend|html|text|load|ajax|getJSON|mount|render)\("
    rb"|document\.write(?!\(\s*[\"']<scr)|createElement\([\"'](?!script|link|style|img|iframe)"
)
# An element that waits to be filled: it is empty, or says that it is loading.
_SLOT = re.compile(
    rb"<((?:div|section|p|aside)(?=\s[^<>]{0,300}?\b(?:id|data-(?:src|url))=)|main|article|nav|ul|ol|tbody|table"
    rb"|[a-z]+-[a-z-]+)(?:\s[^<>]{0,500})?>\s{0,200}(?:[^<>]{0,30}(?:\.\.\.|\xe2\x80\xa6|[Ll]oading)\s{0,200})?</\1>"
)
# Scripts fill these with passing messages, or with things that are no part of the page.
_NOT_FOR_CONTENT = re.compile(
    rb"messages|flash|toast|alert|notif|modal|dialog|overlay|backdrop|tooltip|cookie|consent|captcha|clear|spacer",
    re.IGNORECASE,
)
# These weaker signs count on a page with little text: an empty box, an ellipsis, or a {{placeholder}}.
_UNFINISHED = re.compile(
    rb"<(?:div|section)\s[^<>]{1,500}>\s{0,200}</|(?:\.\.\.|\xe2\x80\xa6|&hellip;|\}\})\s{0,200}<"
)
_UNDER_HEADLINE = re.compile(rb"<h1\b(.*?)(?:</main|<footer|\Z)", re.DOTALL | re.IGNORECASE)
_NAME = re.compile(rb"\bid=[\"']?([^\"'\s>]*)")
_NUMBER = re.compile(rb"\d+")
_WORD = re.compile(r"\w+")


def template_of(markup: bytes, fingerprint: Fingerprint | None, *, is_shell: bool = False) -> int | None:
    """Hashes a page's scripts and empty elements, so that pages of one template share the result.

    It is None if nothing suggests that scripts add content.
    """
    scripts = [script for script in _SCRIPT.finditer(markup) if not _DATA.search(script[1])]
    sources = {source[1] for script in scripts if (source := _SOURCE.search(script[1]))}
    writes = {found for script in scripts for found in _WRITES.findall(script[2])}
    if not (scripts or is_shell):
        return None
    empty = (slot for slot in _SLOT.finditer(markup) if not _NOT_FOR_CONTENT.search(slot[0]))
    slots = {b" ".join([slot[1], *_NAME.findall(slot[0])]) for slot in empty}
    is_thin = fingerprint is None or fingerprint.words < _THIN_WORDS
    if not (is_shell or writes or slots or (is_thin and sources and _looks_unfinished(markup))):
        return None
    signs = frozenset(_NUMBER.sub(b"", sign) for sign in (*sources, *writes, *slots))
    return hash((signs, is_shell))


def _looks_unfinished(markup: bytes) -> bool:
    """Whether a short page seems to await content.

    One with a heading and no empty box may be complete, like an empty basket.
    """
    headline = _UNDER_HEADLINE.search(markup)
    signs = _UNFINISHED.findall(headline[1]) if headline else ()
    return headline is None or not all(map(_NOT_FOR_CONTENT.search, signs))


class Gain(NamedTuple):
    """What a rendering has, and the plain page lacks."""

    main: frozenset[str] = frozenset()  # The words of the main text.
    around: frozenset[str] = frozenset()  # The words outside the main text, and the links.

    def __bool__(self) -> bool:
        return bool(self.main or self.around)


def gain_of(plain: Reading, rendered: Reading) -> Gain:
    """What a rendering adds.

    If its scripts removed most of the text, it counts for nothing, since they may have lacked a request that
    was refused.
    """
    plain_main, plain_around = _words_of(plain)
    main, around = _words_of(rendered)
    if len(main) < len(plain_main) / 2:
        return Gain()
    had = plain_main | plain_around
    links = set(rendered.link_urls).difference(plain.link_urls)
    return Gain(frozenset(main - had), frozenset(filter(str.isalpha, around - had)) | links)


def _words_of(reading: Reading) -> tuple[set[str], set[str]]:
    if not reading.packed_document:
        return set(), set()
    document = unpack_document(reading.packed_document)
    main = f"{document.title} {document.text} {document.hidden_text} {document.comments}"
    return set(_WORD.findall(main.lower())), set(_WORD.findall(f"{document.other} {document.labels}".lower()))


@dataclass(slots=True)
class _TemplateHistory:
    pages: int = 0
    next_audit: int = _FIRST_AUDIT
    trials_left: int = _TRIALS
    text_gains: int = 0


@dataclass(slots=True)
class Trials:
    """Decides which of one site's templates are rendered.

    A template is rendered for as long as that brings words or links that no other rendering did. So a menu or
    a cookie notice that a script adds to every page counts once.
    """

    pages: int = 0
    _wasted: int = 0
    _histories: dict[int, _TemplateHistory] = field(default_factory=dict)
    _gained: set[str] = field(default_factory=set)

    def is_proven(self, template: int) -> bool:
        """Whether rendering has gained text repeatedly, so that its pages need not be tried one by one."""
        history = self._histories.get(template)
        return history is not None and history.text_gains > 1 and history.trials_left > 0

    def wants(self, template: int, *, is_shell: bool) -> bool:
        """Counts a page of a template, and says whether to render it."""
        first = _TemplateHistory(trials_left=_TRIALS_OF_SHELLS if is_shell else _TRIALS)
        history = self._histories.setdefault(template, first)
        history.pages += 1
        may_waste = is_shell or self._wasted < _TRIALS_PER_SITE + self.pages // _PAGES_PER_TRIAL
        if history.trials_left > 0:
            return may_waste or history.text_gains > 0
        if may_waste and history.pages >= history.next_audit:
            history.next_audit = 4 * history.pages
            return True
        return False

    def note(self, template: int, gain: Gain, *, is_shell: bool) -> None:
        history = self._histories.setdefault(template, _TemplateHistory())
        if len(self._gained) > _REMEMBERED:
            self._gained.clear()
        # A shell has no text until its scripts run, so any gain counts, even of words seen before.
        has_new_text = bool(gain) if is_shell else not self._gained.issuperset(gain.main)
        if has_new_text or not self._gained.issuperset(gain.around):
            history.text_gains += has_new_text
            history.trials_left = (_TRIALS_OF_SHELLS if is_shell else _TRIALS) * max(history.text_gains, 1)
        elif not (is_shell and history.text_gains):
            history.trials_left -= 1
            self._wasted += not history.text_gains
        self._gained.update(gain.main, gain.around)
