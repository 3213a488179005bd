"""What the audit will want to know of a page's HTML, so that it need not parse the page again."""

from collections.abc import Iterable, Iterator

from selectolax.lexbor import LexborNode

from onefold.crawler.content.assets import srcset_addresses
from onefold.crawler.content.maintext.notes import address_of
from onefold.crawler.content.maintext.outline import Element, Hyperlink, Outline
from onefold.store.documents import Markup

_AROUND_THE_CONTENT = frozenset(("header", "footer", "nav", "aside", "dialog"))


def markup_in(page: Outline, hyperlinks: list[Hyperlink], alternates: list[tuple[str, str]]) -> Markup:
    images = [element.attributes for element in page.notable if element.tag == "img"]
    alternatives = [
        address
        for element in page.notable
        if element.tag in ("img", "source") and (srcset := element.attributes.get("srcset"))
        for address in srcset_addresses(srcset)
        if not address.startswith("data:")
    ]
    return Markup(
        base=page.base or "",
        ids=page.ids,
        fragment_links=_distinct([a.href for a in hyperlinks if "#" in a.href and a.href[-1] != "#"]),
        images=_distinct([*map(address_of, images), *alternatives]),
        images_without_alt=_distinct(address_of(image) for image in images if "alt" not in image),
        h1_count=[element.tag for element in page.notable].count("h1"),
        alternates=alternates,
        asks_for_account=any(_asks_for_account(each) for each in page.notable if each.tag == "input"),
    )


def _distinct(addresses: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, addresses)))


def _asks_for_account(field: Element) -> bool:
    """Whether a field of the content takes a password, or an email address that is posted."""
    kind = (field.attributes.get("type") or "").lower()
    if kind not in ("password", "email"):
        return False
    holders = list(_upwards(field.node))
    if any(node.tag in _AROUND_THE_CONTENT or "comment" in (node.id or "") for node in holders):
        return False
    methods = (node.attributes.get("method") or "" for node in holders if node.tag == "form")
    return kind == "password" or "post" in map(str.lower, methods)


def _upwards(node: LexborNode | None) -> Iterator[LexborNode]:
    while node is not None:
        yield node
        node = node.parent
