"""A text as statements (sentences, table rows and lines of code), and the values that each one gives."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from onefold.dedup.text import vocabulary
from onefold.dedup.text.remarks import has_price, is_dateline, is_remark, without_remarks
from onefold.dedup.text.vocabulary import CURRENCIES, Kind
from onefold.store.documents import Document

_LONGEST_CELL = 32
_LONGEST_LABEL = 80
_LONGEST_SENTENCE = 1000
_CELLS = " | "
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_PRERELEASE = r"\d+(?:\.\d+)++(?:\.x|[-.]?(?:[ab](?=\d)|rc|alpha|beta|dev|pre)\.?\d*)\b"
_TOKEN = re.compile(
    rf"{_PRERELEASE}|(?<![^\s(])[-−–]\d+(?:[.,]\d+)*|\d{{1,3}}(?: \d{{3}})+\b|\d+(?:[.,:]\d+)*"
    rf"|[{_UNSPACED}]|[^\W\d_{_UNSPACED}]+|[€$£¥₽₹₩¢%✓✔✅✗✘❌]"
)
_CODE_TOKEN = re.compile(rf"{_PRERELEASE}|\d+(?:\.\d+)+|\w+|[-+*/<>=!&|~^%]")
_PROMPT = re.compile(r"^(?:[$#%>]|>>>) ")
_DIGIT = re.compile(r"\d")
_WORD = re.compile(r"[^\W\d_]{2,}")
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{4}[.!?])\s+|(?<=[.!?])\s+(?=[A-ZА-Я][^\W\d]* [^\W\d])|(?<=[。！？])")
_CLAUSE_END = re.compile(r" [|·•–—-] |[()\[\]]|; ")
_THOUSANDS = re.compile(r"(?<=\d)[,. ](?=\d{3}(?!\d))")
_PADDING = re.compile(r"^0(?=\d(?::|$))")
_NUMBERING = re.compile(r"^(?:\d+|[a-z])(?:\.\d+)*\. (?=\D)|\[\d{1,3}\]")
_ARGUMENTS = re.compile(r"(?: (?!(?:to|and|or|then|in|on|as|if|is|for|with|from)\b)[-\w./=@:+]*[\w/]){1,4}")
_FLAG = re.compile(r"(?<![\w-])--[a-z][\w-]+")


class Passage(NamedTuple):
    """A block, or a table's row as its label and cells."""

    text: str
    is_code: bool = False
    follows: str = ""  # for code or what may be a cell, the block before it


class Value(NamedTuple):
    text: str
    kind: Kind
    names_version: bool = False  # it follows a word such as "version"
    is_local: bool = False  # a section's number, which another site or version may count otherwise


def passages(document: Document) -> Iterator[Passage]:
    """The main text without its heading."""
    code = {
        first + line
        for first, listing in document.code.items()
        for line in range(sum(1 for each in listing.splitlines() if each.strip()))
    }
    headings, row, before, label = set(document.headings), list[str](), "", ""
    for at, block in enumerate(document.blocks):
        is_cell = at not in code and block not in headings and _is_cell(block, before)
        if row and not (is_cell and len(row[0]) <= _LONGEST_LABEL):
            yield Passage(_CELLS.join(row), follows=label)
            row = []
        if at in code:
            yield Passage(block, True, before)
        elif block != document.heading:
            if not row:
                is_pair = all(len(each) <= _LONGEST_CELL and each not in headings for each in (before, block))
                label = before if is_pair else ""
            row.append(block)
        before = block
    if row:
        yield Passage(_CELLS.join(row), follows=label)


def _is_cell(block: str, before: str) -> bool:
    if len(block) > _LONGEST_CELL:
        return False
    if _DIGIT.search(block):
        return len(_WORD.findall(block)) <= 2
    word = block.lower()
    if word in vocabulary.ANSWERS or word in vocabulary.NUMBERS or word in vocabulary.OPPOSITES:
        return True
    return len(before) <= _LONGEST_CELL and bool(
        vocabulary.ATTRIBUTE.regex.fullmatch(before.lower().rstrip(": "))
    )


def sentences(passage: Passage) -> Iterator[Passage]:
    if passage.is_code or passage.follows or _CELLS in passage.text:
        yield passage
        return
    for sentence in _SENTENCE_END.split(passage.text):
        for start in range(0, len(sentence), _LONGEST_SENTENCE):
            yield Passage(sentence[start : start + _LONGEST_SENTENCE])


class Statement:
    def __init__(self, passage: Passage) -> None:
        self.text, self.follows = passage.text, passage.follows
        self.lowered = unicodedata.normalize("NFKC", passage.text).lower()
        self.tokens: list[str] = _TOKEN.findall(self.lowered)
        self.words = frozenset(token for token in self.tokens if token.isalpha())
        self.label = passage.text.partition(_CELLS)[0]
        # A mail or a licence may be set as a listing too.
        is_prose = len(self.tokens) >= 8 and len(_CODE_TOKEN.findall(self.lowered)) == len(self.tokens)
        self.is_code = passage.is_code and not (is_prose and self.lowered.count("(") == 0)

    @cached_property
    def _clauses(self) -> list[str]:
        """A bare figure is read with its label, as in "Views | 1,204"."""
        label, _, cells = self.lowered.partition(_CELLS)
        is_bare = not (_DIGIT.search(label) or _WORD.search(cells.partition(_CELLS)[0]))
        is_labelled = is_bare or label.endswith(":") or vocabulary.STAMP.regex.search(label)
        text = f"{label} {cells}" if is_labelled else self.lowered
        text = re.sub(r"\((\d+)\)", r" \1", _NUMBERING.sub("", text))
        return [without_remarks(clause.strip()) for clause in _CLAUSE_END.split(text)]

    @cached_property
    def values(self) -> list[Value]:
        """What it states that another text could state otherwise, in order."""
        found = [value for clause in self._clauses for value in _figures(clause)]
        label, *cells = re.split(r":? \| |: ?", self.lowered.rstrip("."))
        if cells and vocabulary.ATTRIBUTE.regex.fullmatch(label):
            found += (Value(word, "variant") for word in _TOKEN.findall(cells[0]) if word.isalpha())
        answers = (vocabulary.ANSWERS.get(cell) for cell in cells or [label])
        return found + [Value(answer, "negation") for answer in answers if answer]

    @cached_property
    def command(self) -> list[str]:
        """All of a line of code, or the commands and options that a sentence quotes."""
        if self.is_code:
            plain = without_remarks(self.lowered)
            return _CODE_TOKEN.findall(_PROMPT.sub("", self.text if plain == self.lowered else plain))
        cued = (_ARGUMENTS.match(self.lowered, cue.end()) for cue in vocabulary.RUN.finditer(self.lowered))
        run = self.invocations or [arguments[0] for arguments in cued if arguments]
        quoted = " ".join([*run, *_FLAG.findall(self.lowered)])
        return _CODE_TOKEN.findall(without_remarks(quoted))

    @cached_property
    def invocations(self) -> list[str]:
        """Where it names a well-known program with arguments."""
        return [
            program[0] + arguments[0]
            for program in vocabulary.COMMAND.regex.finditer(self.lowered)
            if (arguments := _ARGUMENTS.match(self.lowered, program.end()))
        ]

    @cached_property
    def affirmed(self) -> tuple[Counter[str], list[int]]:
        """Its tokens without the negations, and where those stood."""
        marked = vocabulary.UNSPACED_NEGATION.sub("\0", vocabulary.NEGATION.regex.sub("\0", self.lowered))
        parts = [_TOKEN.findall(part) for part in marked.split("\0")]
        return Counter(token for part in parts for token in part), [len(part) for part in parts[:-1]]

    @cached_property
    def field(self) -> str:
        """The "Fuel" of "Fuel: Diesel", or of the same in two cells."""
        label, colon, value = self.text.partition(": ")
        if colon and max(len(label), len(value)) <= _LONGEST_CELL:
            return label
        return "" if self.is_code else self.follows

    @cached_property
    def is_remark(self) -> bool:
        return is_remark(self.lowered) or is_remark(self.field.lower())

    @property
    def has_price(self) -> bool:
        return not self.is_code and has_price(self.lowered)

    @property
    def is_dateline(self) -> bool:
        return all(is_dateline(clause) for clause in self._clauses if _DIGIT.search(clause))


def _figures(clause: str) -> Iterator[Value]:
    tokens = ["", *_TOKEN.findall(clause), ""]
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if _DIGIT.search(token) or token in vocabulary.NUMBERS:
            yield from _number(before, token, after)
        elif day := vocabulary.MONTHS.get(token) or vocabulary.WEEKDAYS.get(token):
            yield Value(day, "date")
        elif token in vocabulary.OPPOSITES:
            yield Value(vocabulary.OPPOSITES[token], "negation")


def _number(before: str, token: str, after: str) -> Iterator[Value]:
    """A number in one spelling, and then its currency or unit."""
    number = vocabulary.NUMBERS.get(token) or _plain(token)
    if currency := CURRENCIES.get(before) or CURRENCIES.get(after):
        yield from (Value(number.removesuffix(".00"), "price"), Value(currency, "price"))
    elif vocabulary.VERSION.regex.fullmatch(before):
        yield Value(token, "version", names_version=True)
    elif vocabulary.REFERENCE.regex.fullmatch(before):
        yield Value(number, "figure", is_local=True)
    elif _is_date(before, token, after):
        yield Value(number, "date")
        if after in ("am", "pm"):
            yield Value(after, "date")
    elif after in vocabulary.UNITS:
        yield from (Value(number, "quantity"), Value(vocabulary.UNITS[after], "quantity"))
    else:
        yield Value(number, "version" if token.count(".") > 1 else "figure")


def _is_date(before: str, token: str, after: str) -> bool:
    is_year = len(token) == 4 and token.startswith(("19", "20")) and after not in vocabulary.UNITS
    return is_year or ":" in token or before in vocabulary.MONTHS or after in vocabulary.MONTHS


def _plain(number: str) -> str:
    digits = "".join(str(unicodedata.decimal(character, character)) for character in number)
    digits = _PADDING.sub("", digits)
    return _THOUSANDS.sub("", digits).replace(",", ".").replace("−", "-").replace("–", "-")
