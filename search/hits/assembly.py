"""Turns ranked results into the hits that a person sees."""

from collections import Counter, defaultdict
from datetime import date
from itertools import islice

from msgspec.structs import replace

from onefold.indexer.engines.queries import GROUP, Field, Words, all_of, among
from onefold.indexer.records import IndexedMember
from onefold.indexer.words import composed, words_of
from onefold.search.hits.choosing import Result
from onefold.search.hits.retrieval import Search, all_entries
from onefold.search.hits.sections import SectionReader
from onefold.search.hits.snippets import highlights
from onefold.search.results import LISTED_DUPLICATES, LISTED_VARIANTS, Duplicate, Hit, Link, Variant

_LISTED_EDITIONS = 10
_TITLE_WORDS = 12
_SAME_TITLES = 5  # So many pages with all of a title's words are looked at; those with no others come first.
_OPENING_BLOCKS = 8
_DETAIL_CHARACTERS = 40


class HitMaker:
    """Serves one search."""

    def __init__(self, search: Search, reader: SectionReader) -> None:
        self._search, self._catalog, self._reader = search, search.catalog, reader

    def unfolded(self, result: Result) -> Hit:
        is_duplicate = result.shown is not result.cluster.members[0]
        return replace(self._hit(result), reason=self._reason(result.shown) if is_duplicate else None)

    def folded(self, results: list[Result]) -> list[Hit]:
        return self._told_apart([(self._with_others(each), each.shown) for each in results])

    def _with_others(self, result: Result) -> Hit:
        search, cluster, family = self._search, result.cluster, self._catalog.family(result.cluster)
        others = islice((each for each in cluster.members if each is not result.shown), LISTED_DUPLICATES)
        own_reason = self._reason(result.shown) or ""  # It stands in for the representative, which has none.
        best_first = dict.fromkeys([*result.scores, *family])
        names = [name for name in best_first if name in family and name != cluster.name]
        if names and search.filters:
            entries = all_entries(search, among(GROUP, [cluster.group]))
            passing = {self._catalog.name_of(each.key) for each in entries}
            names = [name for name in names if name in passing]
        variants = []
        for other in filter(None, map(self._catalog.cluster, names[:LISTED_VARIANTS])):
            if members := search.passing(other.members):
                member, (_, variant) = search.nearest_to_reader(members), family[other.name]
                labels = [label for label in variant.editions[:1] if label not in variant.difference]
                difference = " · ".join(filter(None, [*labels, variant.difference]))
                variants.append(Variant(member.url, self._catalog.title(member), difference))
        return replace(
            self._hit(result),
            duplicate_count=len(cluster.members) - 1,
            duplicates=tuple(Duplicate(each.url, self._reason(each) or own_reason) for each in others),
            variant_count=len(variants) + len(names[LISTED_VARIANTS:]),
            variants=tuple(variants),
        )

    def _told_apart(self, hits: list[tuple[Hit, IndexedMember]]) -> list[Hit]:
        """Hits with one title carry their version or language, or else a short line, such as a price."""
        by_title = defaultdict(list)
        for hit, member in hits:
            by_title[hit.title or hit.url].append((hit, member))
        changed = {}
        for alike in (each for each in by_title.values() if len(each) > 1):
            has_versions = len({member.version for _, member in alike}) > 1
            has_locales = len({member.locale for _, member in alike}) > 1
            labels = [(member.version * has_versions, member.locale * has_locales) for _, member in alike]
            openings = [
                self._opening(member) if labels.count(label) > 1 else []
                for (_, member), label in zip(alike, labels, strict=True)
            ]
            pages = Counter(block for blocks in openings for block in set(blocks))
            for (hit, _), label, blocks in zip(alike, labels, openings, strict=True):
                own = [block for block in blocks if pages[block] == 1 and len(block) <= _DETAIL_CHARACTERS]
                title = " – ".join(filter(None, (hit.title, *map(composed, own[:1]))))
                changed[hit.url] = replace(hit, title=title, label=" · ".join(filter(None, label)) or None)
        return [changed.get(hit.url, hit) for hit, _ in hits]

    def _opening(self, member: IndexedMember) -> list[str]:
        seen, document = self._catalog.content(member), self._reader.text(member).document
        if not seen or seen.lists_others:  # A line of a listing is about one of its items, and would mislead.
            return []
        return [*document.blocks[:_OPENING_BLOCKS], *document.details[:_OPENING_BLOCKS]]

    def _reason(self, member: IndexedMember) -> str | None:
        membership = self._catalog.tables.memberships.get(member.number)
        return (membership.reason or membership.evidence) if membership else None

    def _hit(self, result: Result) -> Hit:
        catalog, cluster, shown, matched = self._catalog, result.cluster, result.shown, result.matched
        text, (snippet, sections) = self._reader.text(matched), self._reader.location(result)
        title = catalog.recall(("title", shown.entry, catalog.public_only), lambda: self._title(result))
        links = [Link(text.heading(each), text.link(each, matched.url)) for each in sections]
        family = catalog.family(cluster)
        place, variant = family.get(cluster.name, (0, None))
        editions = variant.editions if variant else []
        earlier = (
            Link(each.editions[0], other.members[0].url)
            for at, each in family.values()
            if at > place and each.editions and (other := catalog.cluster(each.cluster))
        )
        return Hit(
            url=shown.url,
            title=title,
            snippet=snippet.text,
            score=round(result.score, 4),
            cluster=cluster.name,
            matched_url=matched.url,
            highlights=snippet.highlights,
            title_highlights=highlights(title, self._reader.finder.patterns),
            section=links[0].label or None if links else None,
            section_url=links[0].url if links else matched.url,
            more_sections=tuple(links[1:]),
            type=shown.type,
            language=shown.language,
            date=date(shown.day // 10_000, shown.day // 100 % 100, shown.day % 100) if shown.day else None,
            edition=(shown.version if shown.version in editions else editions[0]) if editions else None,
            earlier_editions=tuple(islice(earlier, _LISTED_EDITIONS)) if editions else (),
            difference=variant.difference or None if variant else None,
        )

    def _title(self, result: Result) -> str:
        """The heading goes before a title that another result has too, if that lacks its rarest word."""
        lexicon, catalog, cluster = self._search.lexicon, self._catalog, result.cluster
        text = self._reader.text(result.shown)
        title, heading = text.title.blocks[0], text.document.heading
        # A listing's heading may be its first item.
        if heading in title or catalog.traits(cluster).is_listing:
            return title
        words, own = words_of(title), words_of(heading)[:_TITLE_WORDS]
        rarest = min(own, key=lambda word: lexicon.frequency(Field.MAIN, word), default="")
        if not rarest or rarest in words or any(lexicon.frequency(Field.TITLE, word) == 1 for word in words):
            return title
        in_title = all_of(*(Words(Field.TITLE, (word,)) for word in words[:_TITLE_WORDS]))
        found = lexicon.search(in_title, _SAME_TITLES)
        others = (catalog.cluster_of(each.key) for each in found if each.group != cluster.group)
        # Another version or language of the page is told from it by its label.
        label = cluster.members[0].version, cluster.members[0].locale
        members = (other.members[0] for other in others if other)
        titles = {composed(catalog.title(each)) for each in members if (each.version, each.locale) == label}
        return f"{composed(heading)} – {title}" if title in titles else title
