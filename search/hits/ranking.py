"""Orders the best results by page, section, meaning, title, quality, language and version."""

import heapq
from collections.abc import Iterator

from onefold.dedup.urls.versions import Currency, currency, split_version
from onefold.indexer.languages import stem_of
from onefold.indexer.words import words_of
from onefold.search.hits.choosing import Factor, Result
from onefold.search.hits.finding import is_same_name
from onefold.search.hits.meaning import MEANING_WEIGHT
from onefold.search.hits.retrieval import Search
from onefold.search.hits.sections import SectionReader
from onefold.search.query.expansion import OTHER_LANGUAGE_WEIGHT
from onefold.search.query.interpretation import Intent
from onefold.store.documents import Document

SECTION_SHARE = 0.4
REPEAT_WEIGHT = 0.25
_READ = 10  # The sections of so many results are scored.
_QUALITY_WEIGHT = 0.4
_TITLE_WEIGHT = 0.4
_COLLECTION_WEIGHT = 0.6
_EARLIER_VERSION_WEIGHT = 0.6
_JUST_BELOW = 0.99
_RIVAL = 0.5  # A page with this share of another's score answers the same question.
_LONGER, _NEARLY_ALL = 3, 0.8  # A compilation is so many times longer than a part, and has this share of it.
_PASSAGE = range(8, 13)  # words of a snippet, from its first match on, by which a passage is known


def rank(window: list[Result], search: Search, intent: Intent, reader: SectionReader) -> None:
    """Sets the scores, and sorts the best first."""
    traits = {each: search.catalog.traits(each.cluster) for each in window}
    fits = {each: _title_fit(traits[each].title, intent.words, intent.language) for each in window}
    listings = [each for each in window if traits[each].is_listing and fits[each] < 1]
    others = [each for each in window if each not in listings]
    current = _current_versions(window)

    def score(each: Result) -> None:
        first, shown = each.cluster.members[0], each.shown
        each.factors.clear()
        # A listing is often huge and seldom shown, so it is not read, and counts as one section.
        section = each.page if each in listings else each.section or 0
        each.score = (1 - SECTION_SHARE) * each.page + SECTION_SHARE * section
        each.move(Factor.QUALITY, each.score * (1 + _QUALITY_WEIGHT * traits[each].quality))
        each.move(Factor.TITLE, each.score * (1 + fits[each]))
        if closeness := search.closeness:
            each.move(Factor.MEANING, each.score + MEANING_WEIGHT * closeness.of(first.number))
        if intent.language not in (shown.locale, first.locale):
            each.move(Factor.LANGUAGE, each.score * OTHER_LANGUAGE_WEIGHT)
        if shown.version and currency(shown.version) < current[split_version(shown.url).place]:
            each.move(Factor.VERSION, each.score * _EARLIER_VERSION_WEIGHT)

    for each, share in _shares({each: each.page for each in window}):
        each.page = share
        score(each)
    read = heapq.nsmallest(_READ, others, key=lambda each: each.order)
    sections = {each: max(reader.scores(each.matched).values(), default=0) for each in read}
    for each, share in _shares(sections):
        each.section = share
        score(each)
    best = max((each.score for each in window), default=0)
    for each in window:
        if fits[each] == 1:
            each.move(Factor.EXACT_TITLE, each.score + best)
    _lower_listings(listings, others, search)
    _lower_compilations(read, reader)
    for each in window:
        each.score = max(other.score for other in window) if each.pin else each.score
    window.sort(key=lambda each: each.order)


def _shares(scores: dict[Result, float]) -> list[tuple[Result, float]]:
    """Shares of the best score in the reader's context, so that pages elsewhere leave its order alone."""
    leading = [score for each, score in scores.items() if each.in_context] or scores.values()
    best = max(leading, default=0) or 1.0
    return [(each, score / best) for each, score in scores.items()]


def _title_fit(title: tuple[str, ...], query: list[str], language: str) -> float:
    """1 when the title is the query word for word; else under half, and less for each word not shared."""
    # A query loses its possessives, so the s of "What's new" counts on neither side.
    if not query or [each for each in title if each != "s"] == [each for each in query if each != "s"]:
        return float(bool(query))
    if is_same_name(title, query, language):
        return _TITLE_WEIGHT
    ours, theirs = ({stem_of(word, language) for word in words} for words in (title, query))
    return _TITLE_WEIGHT * (len(ours & theirs) / len(ours | theirs)) ** 2


def _current_versions(window: list[Result]) -> dict[str, Currency]:
    """The latest version among the results for each address, which is given without its version."""
    shown = [each.shown for each in window]
    if not any(each.version for each in shown):
        return {}
    in_order = sorted((currency(each.version), each.url) for each in shown)
    return {split_version(url).place: version for version, url in in_order}


def _lower_listings(listings: list[Result], others: list[Result], search: Search) -> None:
    """A listing stays below the best hit that it links to. If that is a rival, it follows all the others."""
    last = min((each.score for each in others), default=0)
    top = max((each.score for each in (*listings, *others)), default=0) or 1.0
    # A listing may link to any variant of a family, and not to the one that is shown.
    scores = {each.cluster.members[0].number: each.score for each in others}
    scores |= {page: each.score for each in others for pages in each.scores.values() for page in pages}
    for each in listings:
        linked = search.catalog.tables.link_targets(each.cluster.members[0].number)
        items = [scores[page] for page in scores.keys() & linked]
        best = max(items, default=each.score)
        ceiling = last * each.score / top if items and best >= _RIVAL * each.score else best
        each.move(Factor.LISTING, min(_COLLECTION_WEIGHT * each.score, _JUST_BELOW * ceiling))


def _lower_compilations(pages: list[Result], reader: SectionReader) -> None:
    """A compilation, such as a printable book, stays below the best of the rivals whose text it has."""
    texts = {each: reader.text(each.matched) for each in pages}
    names = {each: _name_of(text.document, each.matched.url) for each, text in texts.items()}
    scores = {each: each.score for each in pages}

    def compiles(page: Result, part: Result) -> bool:
        """Whether it has another's name and one of its paragraphs, or is far longer and has nearly all."""
        whole, other = texts[page], texts[part]
        has_name = names[part] in whole.blocks and names[page] not in other.blocks
        is_longer = len(whole.main.folded) >= _LONGER * len(other.main.folded)
        if names[part] == names[page] or not (has_name or is_longer):
            return False
        shared = len(whole.blocks & other.paragraphs)
        return shared > 0 and (has_name or shared >= _NEARLY_ALL * len(other.paragraphs))

    for each in pages:
        rivals = (part for part in pages if scores[part] >= _RIVAL * each.score)
        parts = [scores[part] for part in rivals if compiles(each, part)]
        if parts and Factor.EXACT_TITLE not in each.factors:
            each.move(Factor.COMPILATION, min(_COLLECTION_WEIGHT * each.score, _JUST_BELOW * max(parts)))


def _name_of(document: Document, url: str) -> str:
    """A first heading such as "Description" names no page, and many others have it too."""
    is_name = not set(words_of(document.heading)).isdisjoint(words_of(f"{document.title} {url}"))
    return document.heading if is_name else document.title or document.heading


def each_passage_once(window: list[Result], reader: SectionReader) -> Iterator[Result]:
    """The results in their order, except that one whose snippet repeats that of one above it falls back.

    It keeps its place if its title has a word of the query that the other's lacks.
    """

    def in_title(result: Result) -> set[int]:
        title = reader.text(result.matched).title
        return {at for at, pattern in enumerate(reader.finder.patterns) if pattern.first(title)}

    waiting = [(each.order, each) for each in window]
    shown: dict[tuple[str, ...], list[Result]] = {}
    while waiting:
        _, each = heapq.heappop(waiting)
        text, marks = reader.location(each).snippet
        passage = tuple(words_of(text[marks[0][0] :])[: _PASSAGE[-1]]) if marks else ()
        earlier = shown.setdefault(passage, []) if len(passage) in _PASSAGE else []
        may_fall = earlier and not each.pin and not each.factors.keys() & {Factor.REPEAT, Factor.EXACT_TITLE}
        if may_fall and in_title(each) <= set[int]().union(*map(in_title, earlier)):
            each.score *= REPEAT_WEIGHT
            each.factors[Factor.REPEAT] = REPEAT_WEIGHT
            heapq.heappush(waiting, (each.order, each))
        else:
            earlier.append(each)
            yield each
