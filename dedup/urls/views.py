"""Recognises URLs that name a view of another page: its comments, a form, its print view or another order."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple
from urllib.parse import unquote

from onefold.dedup.urls.parameters import OFFSET_NAMES, PAGE_NAMES, PAGE_WORDS

_COMMENTS = re.compile(
    "comments?|cpage|replytocom|reply|replies|reviews?|kommentare?|bewertung(?:en)?|bewerten|commentaires?"
    "|avis|comentarios?|comentários?|opiniones|reseñas?|resenas?|commenti|recension[ei]|reacties?|komentarze"
    "|opinie|комментарии|отзывы|otzyvy"
)
_PRESENTATION = re.compile(
    "print(?:able|er|view)?|amp|share|rate|drucken|druckansicht|imprimer|imprimir|stampa|afdrukken|drukuj"
)
_FILLER = re.compile(
    f"add|new|create|write|leave|post|submit|form|all|show|a|friendly|{PAGE_WORDS}|neu|schreiben|ajouter"
    "|nouveau|nuevo|escribir|html?|php|aspx?|action|do|view|tab|mode|format|output|true|yes|on|"
)
_ORDER = re.compile(
    r"(?:\w+[_-])?(?:sort(?:ed|ing)?|order(?:ing)?|sortierung|sortieren|tri|trier|orden|ordenar|ordina)"
    r"(?:[_-]?(?:by|order|way|dir|direction|field|key|par|por))?"
)
_DIRECTION = re.compile(r"\w+=(?:asc|desc)(?:ending)?")
_PAGE = re.compile(rf"(?:{PAGE_NAMES}|{OFFSET_NAMES}|p)=\d+")
_FIRST_PAGE = re.compile(rf"(?:{PAGE_NAMES})=1|(?:{OFFSET_NAMES})=0")
_BREAKS = re.compile(r"[-_./=]")
_MAY_BE_VIEW = re.compile(rf"[/_-](?:{_COMMENTS.pattern}|{_PRESENTATION.pattern})\b|[?%]")


ViewKind = Literal["comments", "presentation", "order"]


class View(NamedTuple):
    kind: ViewKind
    pages: tuple[str, ...]  # the URLs that the page itself may have
    order: str = ""  # the parameters that name another order


@lru_cache(1024)
def view_of(url: str) -> View | None:
    """The view that a URL's spelling suggests, which the texts must then confirm."""
    start = url.find("/", 8)
    if not _MAY_BE_VIEW.search(url.lower(), start):
        return None
    origin, (path, _, query) = url[:start], url[start:].partition("?")
    steps, parameters = path.split("/")[1:], query.split("&") if query else []
    if orders := [each for each in parameters if _is_order(each.lower())]:
        kept = [each for each in parameters if each not in orders and not _FIRST_PAGE.fullmatch(each)]
        return View("order", (_joined(origin + path, kept),), " ".join(orders))

    named = [part for part in (*steps, *parameters) if _names_view(part)]
    if not named:
        return None
    about_comments = any(_COMMENTS.fullmatch(word) for part in named for word in _words(part))
    kept = [
        each for each in parameters if each not in named and not (about_comments and _PAGE.fullmatch(each))
    ]
    base = "/".join([origin, *_without_view(steps)]).rstrip("/")
    spellings = (base, f"{base}/", f"{base}.html") if base != origin else (f"{base}/",)
    return View("comments" if about_comments else "presentation", tuple(_joined(s, kept) for s in spellings))


def _is_order(parameter: str) -> bool:
    name, _, value = parameter.partition("=")
    names_a_purchase = "sort" not in name and any(map(str.isdigit, unquote(value)))  # ?order=1042
    return bool((_ORDER.fullmatch(name) and not names_a_purchase) or _DIRECTION.fullmatch(parameter))


def _words(part: str) -> list[str]:
    return _BREAKS.split(unquote(part).lower())


def _names_view(part: str) -> bool:
    """Whether a step or a parameter, such as "comment-page-2" or "action=print", says that and no more."""
    telling = [word for word in _words(part) if not (word.isdigit() or _FILLER.fullmatch(word))]
    return bool(telling) and all(_COMMENTS.fullmatch(w) or _PRESENTATION.fullmatch(w) for w in telling)


def _without_view(steps: list[str]) -> list[str]:
    """Drops "reviews/add" and "comments/page/2", and keeps the "12" of "print/12"."""
    kept, in_view, before = [], False, ""
    for step in steps:
        is_filler = all(map(_FILLER.fullmatch, _words(step))) or (step.isdigit() and before == "page")
        in_view = _names_view(step) or (in_view and is_filler)
        if not in_view:
            kept.append(step)
        before = step
    return kept


def _joined(address: str, parameters: list[str]) -> str:
    return f"{address}?{'&'.join(parameters)}" if parameters else address
