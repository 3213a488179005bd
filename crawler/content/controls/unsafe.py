"""Know the links that sign out, delete or add to a basket, by their text and attributes.

A manual has links named "DELETE" and "Log out" too. So a label must be the whole command, and it is not
believed of an address that looks like something to read.
"""

import re
from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import lru_cache

from onefold.crawler.content.maintext.outline import Attributes, Hyperlink
from onefold.dedup.urls.actions import DELETE, IN_READING_MATTER, SIGN_OUT, is_look_up
from onefold.dedup.urls.keys import path_of


class LinkEffect(StrEnum):
    """What following a link would do."""

    SIGN_OUT = "sign_out"
    DELETE = "delete"
    BUY = "buy"


_SIGN_OUT, _DELETE = (words.replace(" ", "[ -]") for words in (SIGN_OUT, DELETE))
_ITEM = r"(?:this\ \w+|item|entry|post|comment|row|record|file|page|user|selected|all|(?:my\ )?account)"
_BASKET = r"(?:(?:my|the|your)\ )?(?:shopping\ )?(?:cart|basket|bag|trolley|wish\ ?list|favou?rites|compare)"
_LABELS: dict[LinkEffect, str] = {
    LinkEffect.SIGN_OUT: rf"""(?:{_SIGN_OUT}|(?:log|sign)\ me\ (?:out|off)|end\ session)
        (?:\ now|\ everywhere|\ \(.*|,\ \w+|\ \S+@\S+)?""",
    LinkEffect.DELETE: rf"""(?:{_DELETE})(?:\ {_ITEM}|\ (?:ce|cet|cette|du)\ \w+)?
        (?:\ permanently|\ from\ {_BASKET})?
        |move\ to\ (?:trash|bin)|(?:empty|clear)\ (?:{_BASKET}|trash)|cancel\ (?:this\ |my\ )?order
        |\w+\ (?:löschen|entfernen|verwijderen)|warenkorb\ leeren|vider\ le\ panier
        |vaciar\ (?:el\ )?carrito""",
    LinkEffect.BUY: rf"""add\ (?:.{{1,60}}\ )?to\ {_BASKET}|auf\ (?:den\ merkzettel|die\ (?:wunsch|merk)liste)
        |in\ den\ (?:warenkorb|einkaufswagen)(?:\ legen)?|zum\ warenkorb\ hinzufügen
        |ajouter\ (?:au\ panier|aux\ favoris)|(?:añadir|agregar)\ (?:al\ carrito|a\ la\ cesta)
        |adicionar\ ao\ carrinho|aggiungi\ al\ carrello|(?:in|toevoegen\ aan)\ winkel(?:wagen|mand(?:je)?)
        |lägg\ i\ varukorg(?:en)?|(?:dodaj\ )?do\ koszyka|(?:přidat\ )?do\ košíku|sepete\ ekle
        |(?:добавить\ )?в\ корзину|加入购物车|加入購物車|カートに(?:入れる|追加)|장바구니\ ?담기""",
}
_NAMES: dict[LinkEffect, str] = {
    LinkEffect.SIGN_OUT: r"(?:log|sign)[-_]?(?:out|off)",
    LinkEffect.DELETE: r"(?<!\.)(?:delete|remove|trash)(?![ds])",
    LinkEffect.BUY: r"add[-_]?to[-_]?(?:cart|basket|bag|wishlist|compare)",
}
_ANY_LABEL = "|".join(f"(?P<{effect}>{words})" for effect, words in _LABELS.items())
_LABEL = re.compile(rf"\W*+(?:{_ANY_LABEL})\W*+", re.VERBOSE)
_NAME = re.compile("|".join(f"(?P<{effect}>{words})" for effect, words in _NAMES.items()), re.IGNORECASE)
_RISKY_CODE = re.compile(r"confirm\s*\(|expir|idle|inactiv", re.IGNORECASE)
_METHODS = ("data-method", "data-turbo-method", "data-ajax-method")
_COMMANDS = ("data-confirm", "data-turbo-confirm", "hx-confirm", "hx-delete", "hx-post")
_BUTTON = re.compile(r"btn|button", re.IGNORECASE)
_CODE = re.compile(r"[A-Z_ ]+|[\w.]+\(\)")
_FILE = re.compile(r"\.(?:html?|md|pdf|txt)$", re.IGNORECASE)
_NAMES_AN_ITEM = re.compile(r"\?.*(?:\d|=[^&]*&)|/(?:\d+|[0-9a-f-]{20,})(?:/|$)")
_LABEL_CHARACTERS = 90


def unsafe_targets(hyperlinks: list[Hyperlink], locate: Callable[[str], str | None]) -> Iterator[str]:
    """The addresses that a page's links show to be commands."""
    suspects = []
    for hyperlink in hyperlinks:
        effect = _effect_by_label(hyperlink.text)
        if not effect and (len(hyperlink.attributes) > 1 or "href" not in hyperlink.attributes):
            effect = _effect_by_attributes(hyperlink.attributes)
        if effect and not _stays(hyperlink.href):
            suspects.append((hyperlink, effect))
    if not suspects:
        return
    known = {id(hyperlink) for hyperlink, _ in suspects}
    plain = {hyperlink.href for hyperlink in hyperlinks if hyperlink.text and id(hyperlink) not in known}
    for hyperlink, effect in suspects:
        # A script turns the click into a command, and the address alone is the page of the item.
        is_also_a_page = hyperlink.href in plain and (
            effect != LinkEffect.SIGN_OUT or "onclick" in hyperlink.attributes
        )
        if not is_also_a_page and (url := locate(hyperlink.href)) and _is_command(hyperlink, effect, url):
            yield url


def _stays(href: str) -> bool:
    """Whether a link leads to a place in the page, and not to a route such as "#/logout"."""
    return href[:1] == "#" and href[1:2] not in "/!"


def _is_command(hyperlink: Hyperlink, effect: LinkEffect, url: str) -> bool:
    attributes, (path, _, query) = hyperlink.attributes, url.partition("?")
    if path_of(url) == "/":  # A script does the work, and the link only leads home.
        return False
    if _asks_first(attributes):
        return True
    if hyperlink.href.partition("#")[2][:1].isalpha() and not query:  # a place in a page
        return False
    if is_look_up(url) or (hyperlink.text and _is_titled(query, hyperlink.text)):
        return False
    looks = f"{attributes.get('class')} {attributes.get('role')}"
    is_button = "href" not in attributes or _BUTTON.search(looks) is not None
    if not query and (
        IN_READING_MATTER.search(path) or (_FILE.search(path) and effect != LinkEffect.SIGN_OUT)
    ):
        return False
    if effect == LinkEffect.DELETE:
        names_item = _NAMES_AN_ITEM.search(url) is not None
        return is_button or (names_item and not (_CODE.fullmatch(hyperlink.text) and not query))
    return bool(query) or is_button or not hyperlink.text.endswith("()")


def _is_titled(query: str, text: str) -> bool:
    """Whether a query only names a page by the link's own words, as in a wiki."""
    name, _, value = query.lower().partition("=")
    is_title = name in ("title", "id", "page", "topic", "q")
    return is_title and re.sub(r"[-_+]|%20", " ", value.rpartition(":")[2]) == text.lower() != "logout"


def _asks_first(attributes: Attributes) -> bool:
    """Whether a link is meant to be sent by another method than GET, or confirmed."""
    is_sent = any(_effect_by_method(attributes.get(name) or "") for name in _METHODS)
    return is_sent or not attributes.keys().isdisjoint(_COMMANDS)


def _effect_by_attributes(attributes: Attributes) -> LinkEffect | None:
    for name in attributes:
        if name in _EFFECT_BY_ATTRIBUTE and (effect := _EFFECT_BY_ATTRIBUTE[name](attributes[name] or "")):
            return effect
    return None


def _effect_by_handler(handler: str) -> LinkEffect | None:
    return LinkEffect.DELETE if _RISKY_CODE.search(handler) else _effect_of(_NAME.search(handler))


def _effect_by_method(method: str) -> LinkEffect | None:
    return LinkEffect.DELETE if method.lower() in ("post", "put", "patch", "delete") else None


@lru_cache(maxsize=16_384)
def _effect_by_label(label: str) -> LinkEffect | None:
    return _effect_of(_LABEL.fullmatch(label.lower())) if len(label) < _LABEL_CHARACTERS else None


@lru_cache(maxsize=4096)
def _effect_by_name(names: str) -> LinkEffect | None:
    return _effect_of(_NAME.search(names))


def _effect_of(found: re.Match[str] | None) -> LinkEffect | None:
    return next(effect for effect in _LABELS if found[effect]) if found else None


_EFFECT_BY_ATTRIBUTE: dict[str, Callable[[str], LinkEffect | None]] = {
    **dict.fromkeys(("class", "id"), _effect_by_name),
    **dict.fromkeys(("aria-label", "title"), _effect_by_label),
    **dict.fromkeys(("onclick", "onsubmit"), _effect_by_handler),
    **dict.fromkeys(_METHODS, _effect_by_method),
    **dict.fromkeys(_COMMANDS, lambda _: LinkEffect.DELETE),
}
