"""When rel=canonical is believed."""

from msgspec.structs import replace

from onefold.dedup.near.facts import OFFER
from onefold.dedup.near.texts import Texts
from onefold.dedup.states import observed
from onefold.dedup.text.headings import titles_agree
from onefold.store.records import Page

DECLARED_SHARE = 0.75
"""The share of `similarity` that is enough when rel=canonical vouches for a pair."""


def agreement(texts: Texts, page: Page, target: Page) -> float | None:
    """The similarity of a page and the canonical that it names, if their content agrees."""
    ours, theirs = observed(page), observed(target)
    if not (ours.document and theirs.document):
        return None
    first, second = texts[ours.text], texts[theirs.text]
    same_title = titles_agree(first.title, second.title)
    if first.subject != second.subject:
        if texts.fingerprint(ours.text).heading or not same_title:
            return None
        first = replace(first, subject=second.subject)
    # Under a heading such as "Product details", the pages may well be two products.
    same_name = same_title or (first.subject in first.title and first.subject in second.title)
    # Along a chain of declarations at a discount, the ends could have nothing in common.
    is_final = theirs.declared in (0, ours.declared) or _names_itself(texts, target)
    similarity = texts.verify(first, second, DECLARED_SHARE if same_name and is_final else 1.0)
    # Shops have every variant name one page, which gives no size or price.
    return None if similarity is None or OFFER in texts.additions(first, second) else similarity


def _names_itself(texts: Texts, page: Page) -> bool:
    return texts.tables.pages[observed(page).declared].url == page.url
