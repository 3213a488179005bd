"""Quotes what looks like syntax where pages hold it as text: NOT NULL, python -m venv."""

import re
from collections.abc import Callable

from onefold.indexer.engines.interface import Field
from onefold.indexer.languages import STEMMERS
from onefold.indexer.sources import TYPE_NAMES
from onefold.indexer.words import words_of
from onefold.search.query.lexicon import Lexicon

_PIECE = re.compile(r'\S*"[^"]*"?\S*|\S+')
_OPTION = re.compile(r"-[^\W_][\w=.-]*")
_WORD = re.compile(r"\w+")
_TAG = re.compile(r"(type|lang):(\w+)", re.IGNORECASE)
_OPERATORS = ("NOT", "OR")  # as text, each makes a phrase with the next word
_SHORT_OPTION = 3  # characters, as in -rf; nobody excludes so short a word
_MOST_TRIES = 8


def as_text(query: str, lexicon: Lexicon, finds: Callable[[str], bool]) -> str:
    """The query with such words in quotes. `finds` tells whether a query matches a page."""
    pieces = _PIECE.findall(query)
    plain = [each if _WORD.match(each) and not re.search(r'["():]', each) else "" for each in pieces]
    tries = _MOST_TRIES
    for at, piece in enumerate(list(pieces)):
        before, after = plain[at - 1] if at else "", "".join(plain[at + 1 : at + 2])
        if tries and piece == pieces[at] and (trials := _trials(piece, before, after, plain, lexicon)):
            tries -= 1
            if any(map(finds, trials)):
                pieces[at] = f'"{pieces[at]}'
                pieces[at + (piece in _OPERATORS)] += '"'
    return " ".join(pieces) if tries < _MOST_TRIES else query


def _trials(piece: str, before: str, after: str, plain: list[str], lexicon: Lexicon) -> list[str]:
    """Queries of which one finds a page if the piece is text there."""
    if piece in _OPERATORS and (following := _WORD.match(after)):
        symbol = f"NOT={following[0]}" if piece == "NOT" else f"{before}=OR={following[0]}"
        return [f'"{piece} {after}"'] if lexicon.frequency(Field.SYMBOLS, symbol) else []
    if _OPTION.fullmatch(piece):
        words = " ".join(word for each in plain for word in words_of(each))
        if len(piece) <= _SHORT_OPTION or not words:
            return [f'{words} "{piece}"']
        return [f'"{before} {piece}"'] if before else [f'"{piece} {after}"'] if after else []
    if named := _TAG.fullmatch(piece):
        kind, value = named[1].lower(), named[2].lower()
        known = (*TYPE_NAMES, *STEMMERS, *STEMMERS.values(), *lexicon.tags(kind))
        return [] if value in known else [f'"{piece}"']
    return []
