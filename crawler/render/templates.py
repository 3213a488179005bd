"""Which pages may gain from a browser, and which templates turn out not to."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from onefold.crawler.messages import Reading
from onefold.store.documents import unpack_document
from onefold.store.records import Fingerprint

_THIN_WORDS = 50
_TRIALS = 2  # renderings in a row that bring nothing new, after which a template is no longer rendered
_TRIALS_OF_SHELLS = 5
_TRIALS_PER_SITE = 6
_PAGES_PER_TRIAL = 500  # for each so many pages, a site may waste one more rendering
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
# Weaker signs, for a page with little text: any empty box, a text that trails off, a blank to fill.
_UNFINISHED = re.compile(
    rb"<(?:div|section)\s[^<>]{1,500}>\s{0,200}</|(?:\.\.\.|\xe2\x80\xa6|&hellip;|\}\})\s{0,200}<"
)
_UNDER_HEADLINE = re.compile(rb"<h1\b(.*?)(?:</main|<footer|\Z)", re.DOTALL | re.IGNORECASE)
_NAME = re.compile(rb"\bid=[\"']?([^\"'\s>]*)")
_NUMBER = re.compile(rb"\d+")
_WORD = re.compile(r"\w+")


def template_of(markup: bytes, fingerprint: Fingerprint | None, *, is_shell: bool = False) -> int | None:
    """Identifies what a page's scripts may do to it. None if it shows no sign that they add anything."""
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
    """A short page under a heading of its own, such as an empty basket, may be all that there is."""
    headline = _UNDER_HEADLINE.search(markup)
    signs = _UNFINISHED.findall(headline[1]) if headline else ()
    return headline is None or not all(map(_NOT_FOR_CONTENT.search, signs))


class Gain(NamedTuple):
    """What a rendering has, and the plain page lacks."""

    main: frozenset[str] = frozenset()  # words
    around: frozenset[str] = frozenset()  # words outside the main text, and links

    def __bool__(self) -> bool:
        return bool(self.main or self.around)


def gain_of(plain: Reading, rendered: Reading) -> Gain:
    """Nothing, if the scripts took most of the text away: they may have missed what we refused them."""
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
    """One site's templates. Each is rendered for as long as that brings what no other rendering did.

    So a menu or a cookie notice that a script puts on every page counts once.
    """

    pages: int = 0
    _wasted: int = 0
    _records: dict[int, _TemplateHistory] = field(default_factory=dict)
    _gained: set[str] = field(default_factory=set)

    def is_proven(self, template: int) -> bool:
        """Whether rendering has gained text repeatedly, so that its pages need not be tried one by one."""
        record = self._records.get(template)
        return record is not None and record.text_gains > 1 and record.trials_left > 0

    def wants(self, template: int, *, is_shell: bool) -> bool:
        """Counts a page of a template, and says whether to render it."""
        first = _TemplateHistory(trials_left=_TRIALS_OF_SHELLS if is_shell else _TRIALS)
        record = self._records.setdefault(template, first)
        record.pages += 1
        may_waste = is_shell or self._wasted < _TRIALS_PER_SITE + self.pages // _PAGES_PER_TRIAL
        if record.trials_left > 0:
            return may_waste or record.text_gains > 0
        if may_waste and record.pages >= record.next_audit:
            record.next_audit = 4 * record.pages
            return True
        return False

    def note(self, template: int, gain: Gain, *, is_shell: bool) -> None:
        record = self._records.setdefault(template, _TemplateHistory())
        if len(self._gained) > _REMEMBERED:
            self._gained.clear()
        # A shell has no text until its scripts run, so any gain counts, even of words seen before.
        has_new_text = bool(gain) if is_shell else not self._gained.issuperset(gain.main)
        if has_new_text or not self._gained.issuperset(gain.around):
            record.text_gains += has_new_text
            record.trials_left = (_TRIALS_OF_SHELLS if is_shell else _TRIALS) * max(record.text_gains, 1)
        elif not (is_shell and record.text_gains):
            record.trials_left -= 1
            self._wasted += not record.text_gains
        self._gained.update(gain.main, gain.around)
