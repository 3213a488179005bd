"""One commit of the index as one kind of asker sees it, with all that searches have learned of it."""

from functools import lru_cache

from whoosh.query import Query

from onefold.indexer.engines.pair import Snapshots
from onefold.search.query.expansion import (
    MATCHING_WEIGHTS,
    RANKING_WEIGHTS,
    SECTION_WEIGHTS,
    Expander,
    SectionExpander,
)
from onefold.search.query.interpretation import Interpreter
from onefold.search.query.lexicon import Lexicon


class View:
    """Threads may share it."""

    def __init__(
        self, snapshots: Snapshots, default_language: str, *, public_only: bool, withheld: frozenset[int]
    ) -> None:
        self.pages, self.sections = self.snapshots = snapshots
        self.public_only = public_only
        self.withheld = withheld
        self.lexicon = Lexicon(self.pages, default_language, public_only=public_only, withheld=withheld)
        self.matching = Expander(self.pages.size, self.lexicon.frequency, self.lexicon, MATCHING_WEIGHTS)
        self.ranking = Expander(self.pages.size, self.lexicon.frequency, self.lexicon, RANKING_WEIGHTS)
        in_sections = lru_cache(2**14)(self.sections.frequency)
        self.in_sections = SectionExpander(self.sections.size, in_sections, self.lexicon, SECTION_WEIGHTS)
        self.interpreter = Interpreter(self.lexicon, self.count)

    def count(self, tree: Query) -> int:
        return self.lexicon.count(self.matching.expand(tree))
