"""Rewrites a query by what pages hold, before it is parsed. `finds` tells whether a query matches a page."""

import re
from collections.abc import Callable

from onefold.indexer.engines.queries import Field
from onefold.indexer.settings import STEMMERS
from onefold.indexer.sources import TYPE_NAMES
from onefold.indexer.words import UNSPACED, words_of
from onefold.search.query.lexicon import Lexicon

HIRAGANA, _KATAKANA = "[\u3041-\u309f]", "[\u30a1-\u30fa\u30fc-\u30ff\uff66-\uff9f]"
_SCRIPT_RUN = (
    f"{HIRAGANA}+|{_KATAKANA}+|(?:(?!{HIRAGANA}|{_KATAKANA}){UNSPACED.pattern})+|(?:(?!{UNSPACED.pattern}).)+"
)
_PIECE = re.compile(r'\S*"[^"]*"?\S*|\S+')
_SYNTAX = re.compile(r'^-|["():]')
_OPTION = re.compile(r"-[^\W_][\w=.-]*")
_WORD = re.compile(r"\w+")
_TAG = re.compile(r"(type|lang):(\w+)", re.IGNORECASE)
_OPERATORS = ("NOT", "OR")  # As text, each makes a phrase with the next word.
_SHORT_OPTION = 3  # characters, as in -rf; nobody excludes so short a word
_MOST_TRIES = 8


def rewritten(query: str, lexicon: Lexicon, finds: Callable[[str], bool]) -> str:
    """Quotes what looks like syntax where pages hold it as text: NOT NULL, python -m venv.

    Where words are not spaced, a change of script parts them, unless a page has the term whole.
    """
    pieces = _PIECE.findall(query)
    plain = [each if _WORD.match(each) and not _SYNTAX.search(each) else "" for each in pieces]
    tries = _MOST_TRIES
    for at, piece in enumerate(list(pieces)):
        if not tries or piece != pieces[at]:
            continue
        before, after = plain[at - 1] if at else "", "".join(plain[at + 1 : at + 2])
        runs = [] if piece.isascii() or _SYNTAX.search(piece) else re.findall(_SCRIPT_RUN, piece)
        if len(runs) > 1:
            tries -= 1
            pieces[at] = piece if finds(piece) else " ".join(run.strip("-") for run in runs)
        elif trial := _trial(piece, before, after, plain, lexicon):
            tries -= 1
            if finds(trial):
                pieces[at] = f'"{piece}'
                pieces[at + (piece in _OPERATORS)] += '"'
    return " ".join(pieces)


def _trial(piece: str, before: str, after: str, plain: list[str], lexicon: Lexicon) -> str | None:
    """A query that finds a page if the piece is text there."""
    if piece in _OPERATORS and (following := _WORD.match(after)):
        symbol = f"NOT={following[0]}" if piece == "NOT" else f"{before}=OR={following[0]}"
        return f'"{piece} {after}"' if lexicon.frequency(Field.SYMBOLS, symbol) else None
    if _OPTION.fullmatch(piece):
        words = " ".join(word for each in plain for word in words_of(each))
        if len(piece) <= _SHORT_OPTION or not words:
            return f'{words} "{piece}"'
        return f'"{before} {piece}"' if before else f'"{piece} {after}"' if after else None
    if named := _TAG.fullmatch(piece):
        known = (*TYPE_NAMES, *STEMMERS, *STEMMERS.values(), *lexicon.tags(named[1].lower()))
        return None if named[2].lower() in known else f'"{piece}"'
    return None
