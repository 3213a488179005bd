"""One commit of the index as one kind of asker sees it, with all that searches have learned of it."""

from functools import cached_property

from whoosh.query import Every, Query

from onefold.indexer.engines.pair import Snapshots
from onefold.indexer.receipts import rows_of
from onefold.search.query.expansion import PAGE_WEIGHTS, SECTION_WEIGHTS, Expander
from onefold.search.query.interpretation import Interpreter
from onefold.search.query.lexicon import Lexicon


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
