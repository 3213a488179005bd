"""Where the reader is: the language and version that should come first."""

from contextlib import suppress
from typing import NamedTuple

from whoosh.query import Or, Query, Term

from onefold.dedup.urls import clues
from onefold.dedup.urls.keys import find_url
from onefold.dedup.urls.versions import split_version
from onefold.indexer.addresses import split_address
from onefold.indexer.languages import code_of
from onefold.indexer.receipts import Row, receipt_of
from onefold.store.errors import UsageError
from onefold.store.tables import Tables


class Scope(NamedTuple):
    """Each part is empty if it is not known."""

    locale: str = ""
    version: str = ""
    site: str = ""

    @property
    def filters(self) -> list[Query]:
        """What a page in the scope passes. A page without a version belongs to every version."""
        by_version = Or([Term("version", self.version), Term("version", "")])
        return [Term("locale", self.locale)] * bool(self.locale) + [by_version] * bool(self.version)

    def holds(self, row: Row) -> bool:
        return self.locale in ("", row.locale) and (not self.version or row.version in ("", self.version))

    def fit(self, row: Row) -> tuple[bool, ...]:
        """The higher, the more a URL belongs where the reader is."""
        is_here = bool(self.site) and row.site == self.site
        has_version = row.version == self.version and bool(self.version or is_here)
        return self.holds(row), row.locale == self.locale, has_version, is_here


def scope_of(tables: Tables, context: str, *, public_only: bool) -> Scope:
    """`context` is a URL or a path, which need not have been crawled."""
    if not context:
        return Scope()
    url = context if "://" in context else f"http://context.invalid/{context.lstrip('/')}"
    named = clues.language_of(url)
    locale = code_of(named) if named else _stored_language(tables, url, public_only=public_only)
    # A number at the end of a path is not taken for a version, but /docs/2.0/ is where a manual starts.
    return Scope(
        locale,
        split_version(f"{url}index" if url.endswith("/") else url).version,
        split_address(url)[0] if url == context else "",
    )


def _stored_language(tables: Tables, url: str, *, public_only: bool) -> str:
    with suppress(UsageError):
        number = find_url(tables, url)
        place = None if public_only and number in tables.pages.private else tables.memberships.get(number)
        receipt = receipt_of(tables, place.cluster) if place else None
        return next((row.locale for row in (receipt.rows if receipt else ()) if row.number == number), "")
    return ""


def path_filters(path: str) -> list[Query]:
    """For a path, or for a whole URL, that every hit must start with."""
    if "://" not in path:
        return [Term("path", f"/{path.lstrip('/')}")] if path else []
    scheme, _, address = path.partition("://")
    host, _, rest = address.partition("/")
    return [Term("host", f"{scheme}://{host}"), Term("path", f"/{rest}")]
