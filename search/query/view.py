"""One commit of the index as one kind of asker sees it, with all that searches have learned of it."""

from functools import cached_property

from whoosh.query import Every, Query

from onefold.indexer.engines.pair import Snapshots
from onefold.indexer.receipts import Row, roster_of, rows_of
from onefold.search.query.expansion import PAGE_WEIGHTS, SECTION_WEIGHTS, Expander
from onefold.search.query.interpretation import Interpreter
from onefold.search.query.lexicon import Lexicon
from onefold.store.tables import Tables


class View:
    """Threads may share it."""

    def __init__(self, snapshots: Snapshots, *, public_only: bool) -> None:
        self.pages, self.sections = self.snapshots = snapshots
        self.public_only = public_only
        self.lexicon = Lexicon(self.pages, public_only=public_only)
        self.in_pages = Expander(self.pages, self.lexicon, PAGE_WEIGHTS)
        self.in_sections = Expander(self.sections, self.lexicon, SECTION_WEIGHTS)
        self.interpreter = Interpreter(self.lexicon, self.count)

    @cached_property
    def only_profile(self) -> str | None:
        """If all members of all clusters are of one site, type and language, a profile that says which."""
        profiles = self.pages.profiles(Every())
        kinds = {(row.site, row.type, row.language) for each in profiles for row, _ in rows_of(each)}
        return next(iter(profiles)) if len(kinds) == 1 else None

    def count(self, tree: Query) -> int:
        return self.pages.count(self.lexicon.visible(self.in_pages.expand(tree)))

    def roster(self, tables: Tables, cluster: str) -> list[Row]:
        """The members that the asker may see."""
        rows = roster_of(tables, cluster)
        if not self.public_only:
            return rows
        return [row for row in rows if not row.private and self.may_see(tables, row.number)]

    def may_see(self, tables: Tables, number: int) -> bool:
        """By the store, from which the text is shown, and which may be ahead of the index."""
        page = tables.pages.get(number) if self.public_only else None
        return not (page and page.seen and page.seen.with_credentials)
