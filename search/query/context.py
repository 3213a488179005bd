"""Where the reader is: the language and version that should come first."""

from collections.abc import Callable
from typing import NamedTuple

from onefold.dedup.urls import clues
from onefold.dedup.urls.versions import split_version
from onefold.indexer.addresses import split_address
from onefold.indexer.languages import code_of
from onefold.indexer.records import IndexedMember
from onefold.search.query.clauses import AnyOf, Node, Qualifier, clause_of


class ReaderContext(NamedTuple):
    """Each part is empty if it is not known."""

    locale: str = ""
    version: str = ""
    site: str = ""

    @property
    def filters(self) -> list[Node]:
        """What a page in the context passes. A page without a version belongs to every version."""
        filters: list[Node] = [clause_of(self.locale, Qualifier.LOCALE)] if self.locale else []
        if self.version:
            filters.append(AnyOf(tuple(clause_of(each, Qualifier.VERSION) for each in (self.version, ""))))
        return filters

    def includes(self, member: IndexedMember) -> bool:
        has_version = not self.version or member.version in ("", self.version)
        return has_version and self.locale in ("", member.locale)

    def fit(self, member: IndexedMember) -> tuple[bool, ...]:
        """The higher, the more a URL belongs where the reader is."""
        is_here = bool(self.site) and member.site == self.site
        has_version = member.version == self.version and bool(self.version or is_here)
        return self.includes(member), member.locale == self.locale, has_version, is_here


def context_of(address: str, stored: Callable[[str], IndexedMember | None]) -> ReaderContext:
    """`address` is a URL or a path, which need not have been crawled. `stored` looks a URL up."""
    if not address:
        return ReaderContext()
    url = address if "://" in address else f"http://context.invalid/{address.lstrip('/')}"
    named = clues.language_of(url)
    locale = code_of(named) if named else member.locale if (member := stored(url)) else ""
    # A number at the end of a path is not taken for a version, but /docs/2.0/ is where a manual starts.
    version = split_version(f"{url}index" if url.endswith("/") else url).version
    return ReaderContext(locale, version, split_address(url)[0] if url == address else "")
