"""A real store whose clusters are written by hand, so that a test decides what is folded."""

import xxhash

from onefold.indexer.checking import index_problems
from onefold.indexer.indexer import Indexer
from onefold.indexer.settings import IndexSettings
from onefold.search.searcher import Searcher
from onefold.store.clusters import Cluster, Family, FamilyMember, Membership
from onefold.store.documents import Document, main_hash_of, pack_document
from onefold.store.records import Observation, Page, Stage
from onefold.store.store import Store


def page(url, text=None, title="", headings=(), other="", anchors=(), reason="near", seen=None, **parts):
    """A member. A path stands for a URL on site.test, and one without text is a predicted URL.

    `parts` are further fields of its Document, and `seen` of its Observation.
    """
    url = f"http://site.test{url}" if url.startswith("/") else url
    document = None if text is None else Document(title, "", text.split("\n"), list(headings), other, **parts)
    return url, document, list(anchors), seen or {}, reason if document else "predicted"


class Corpus:
    def __init__(self, path, **settings):
        self.store = Store(path, create=True)
        self.settings = IndexSettings(**settings)
        self.searcher = Searcher(self.store)
        self.search = self.searcher.search

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.store.close()

    def put(self, clusters, **options):
        """Takes each cluster's members by its id, or None for one that goes, and logs it."""
        with self.store.write() as tables:
            for name, members in clusters.items():
                write_cluster(tables, name, members, **options)

    def index(self, clusters=None, **options):
        self.put(clusters or {}, **options)
        with self.store.write() as tables, Indexer(self.store, tables, self.settings) as indexer:
            return indexer.replay()

    def index_family(self, name, variants):
        """Takes each cluster's members, its difference and any editions by its id, in the family's order."""
        with self.store.write() as tables:
            tables.families.put(
                name, Family([FamilyMember(each, *about) for each, (_, *about) in variants.items()])
            )
        self.index({each: members for each, (members, *_) in variants.items()}, family=name)

    def found(self, query, **options):
        """The clusters shown for all of the query, as it is spelt."""
        results = self.search(query, limit=1000, **options)
        assert results.total == len(results.hits)
        return set() if results.relaxed or results.corrected else {hit.cluster for hit in results.hits}

    def problems(self):
        with self.store.read() as tables:
            return index_problems(self.store, tables)


def write_cluster(tables, name, members, **options):
    tables.index_log.put(name, b"")
    if members is None:
        tables.clusters.delete(name)
        return
    numbers = [_write_page(tables, *member[:4]) for member in members]
    for number, member in zip(numbers, members, strict=True):
        reason = None if number == numbers[0] else member[4]
        tables.memberships.put(number, Membership(name, numbers[0], reason, evidence=reason))
    tables.clusters.put(name, Cluster(numbers, **options))


def _write_page(tables, url, document, anchors, observed):
    address = xxhash.xxh3_128_digest(url.encode())
    number = tables.seen.get(address) or (tables.pages.last_key() or 0) + 1
    tables.seen.put(address, number)
    seen = None
    if document:
        key, packed = pack_document(document)
        tables.documents.keep(key, packed)
        text = xxhash.xxh3_128_digest(document.text.encode())
        seen = Observation(0, 0, 200, text=text, document=key, title=document.title, **observed)
        seen.main_hash = main_hash_of(document)
    tables.pages.put(number, Page(url, stage=Stage.DONE if seen else Stage.PREDICTED, seen=seen))
    tables.anchor_texts.put(number, anchors)
    return number
