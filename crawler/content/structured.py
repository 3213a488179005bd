"""What a page tells machines of its subject: JSON-LD, microdata, and the values of its <time> elements."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from onefold.crawler.content.maintext.outline import Outline

Item = dict[str, Any]

# These schema.org types and properties describe the site, other pages, readers, or the page as a file.
_OTHER_TYPES = "WebSite BreadcrumbList ItemList SiteNavigationElement WPHeader WPFooter ImageObject Comment"
_OTHER_PROPERTIES = """publisher isPartOf breadcrumb potentialAction mainEntityOfPage itemListElement position
    isRelatedTo isSimilarTo comment commentCount review aggregateRating interactionStatistic interactionCount
    dateModified image logo thumbnail primaryImageOfPage speakable inLanguage wordCount timeRequired
    articleBody width height"""
_NOT_THE_SUBJECT = frozenset((*_OTHER_TYPES.split(), *_OTHER_PROPERTIES.split()))
_MOST_VALUES = 200
_VALUE_CHARACTERS = 2000
_DEEPEST = 6


def linked_data(page: Outline, heading: str) -> list[Item]:
    """The items of a page's JSON-LD that may be its subject."""
    items: list[Item] = []
    for script in page.scripts:
        if "ld+json" not in script.type:
            continue
        try:
            found = json.loads(script.code, strict=False, parse_float=str, parse_int=str)
        except (ValueError, RecursionError):
            continue
        for item in _items(found):
            items += _items(item.get("@graph", item))
    return [item for item in items if _may_be_subject(item, heading)]


def _may_be_subject(item: Item, heading: str) -> bool:
    types = set(map(str, _listed(item.get("@type"))))
    is_owner = types == {"Organization"} and item.get("name") != heading
    return not is_owner and types.isdisjoint(_NOT_THE_SUBJECT)


def data_of(page: Outline, items: list[Item], own: bytearray) -> list[tuple[str, str]]:
    """Names and values. `own` marks the blocks that speak of the subject."""
    values = [pair for item in items for pair in islice(_flattened("", item, 0), _MOST_VALUES)]
    for meta in page.metas:
        name = meta.get("itemprop")
        if name and name not in _NOT_THE_SUBJECT:
            values += _flattened(name, meta.get("content"), 0)
    for at, node in page.times:
        if own[at : at + 1] == b"\1":
            values += _flattened("time", node.attrs.get("datetime"), 0)
    return list(dict.fromkeys(values))[:_MOST_VALUES]


def _flattened(name: str, value: object, depth: int) -> Iterator[tuple[str, str]]:
    if depth > _DEEPEST or value is None:
        return
    if isinstance(value, list):
        for each in value:
            yield from _flattened(name, each, depth + 1)
    elif isinstance(value, dict):
        for key, each in value.items():
            if key == "@value":
                yield from _flattened(name, each, depth + 1)
            elif not key.startswith("@") and key not in _NOT_THE_SUBJECT:
                yield from _flattened(f"{name}.{key}" if name else key, each, depth + 1)
    else:
        # A term such as https://schema.org/InStock is a value. Any other address only says where a thing is.
        text = " ".join(str(value)[:_VALUE_CHARACTERS].rpartition("://schema.org/")[2].split())
        if text and not text.startswith(("http://", "https://", "/")):
            yield _encodable(name), _encodable(text)


def _encodable(text: str) -> str:
    """A JSON escape may name half a character."""
    return text.encode(errors="ignore").decode()


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _items(value: object) -> list[Item]:
    return [each for each in _listed(value) if isinstance(each, dict)]
