"""The default engine. Queries are translated node by node, since some text crashes tantivy's parser."""

import json
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tantivy
from tantivy import FieldType, Occur, Query

from onefold.indexer.engines import queries
from onefold.indexer.engines.interface import Entry, Match
from onefold.indexer.engines.queries import COUNTED, DAY, GROUP, KEY, POSITIONAL, TIE_BREAKER, Field

_WRITER_MEMORY = 96_000_000
_CLUSTER, _SOURCE_HASH, _FACET_KEY, _GROUP_FACET_KEY = "cluster", "source", "facets", "group_facets"
_FIRST_URL = "0:"  # Every entry has this tag.
_FOOTER_END = struct.Struct("<II")  # the length of the footer's JSON, and a magic number


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field(_CLUSTER, stored=True, tokenizer_name="raw", index_option="basic")
    builder.add_bytes_field(_SOURCE_HASH, stored=True)
    builder.add_integer_field(KEY, indexed=True, fast=True)
    builder.add_integer_field(GROUP, indexed=True, fast=True)
    builder.add_integer_field(DAY, fast=True)
    for name in (_FACET_KEY, _GROUP_FACET_KEY):
        builder.add_text_field(name, fast=True, tokenizer_name="raw", index_option="basic")
    for field in Field:
        kind = "position" if field in POSITIONAL else "freq" if field in COUNTED else "basic"
        builder.add_text_field(field, tokenizer_name="whitespace", index_option=kind)
    return builder.build()


class TantivyEngine:
    def __init__(self, path: Path, *, create: bool) -> None:
        self._path = path
        self._index = tantivy.Index(_schema(), str(path)) if create else tantivy.Index.open(str(path))
        self._index.config_reader("manual")
        self._writer: tantivy.IndexWriter | None = None
        self._latest: tuple[bytes, TantivySnapshot] | None = None

    def snapshot(self) -> "TantivySnapshot":
        commit = (self._path / "meta.json").read_bytes()
        if self._latest is None or self._latest[0] != commit:
            self._index.reload()
            self._latest = commit, TantivySnapshot(self._index.searcher(), self._index.schema)
        return self._latest[1]

    def generation(self) -> int:
        return int(self._meta()["opstamp"])

    def verify(self) -> None:
        for segment in self._meta()["segments"]:
            for file in self._path.glob(segment["segment_id"].replace("-", "") + ".*"):
                if file.suffix != ".del":  # A killed commit may leave one of these half written.
                    _verify_checksum(file)

    def add(self, entry: Entry) -> None:
        document = tantivy.Document()
        document.add_text(_CLUSTER, entry.cluster)
        document.add_integer(KEY, entry.key)
        document.add_integer(GROUP, entry.group)
        document.add_integer(DAY, entry.day)
        document.add_bytes(_SOURCE_HASH, entry.source_hash)
        document.add_text(_FACET_KEY, entry.facet_key)
        if entry.group_facet_key:
            document.add_text(_GROUP_FACET_KEY, entry.group_facet_key)
        for field, values in entry.fields.items():
            for value in values:
                document.add_text(field, value)
        self._writing().add_document(document)

    def remove(self, cluster: str) -> None:
        self._writing().delete_documents_by_term(_CLUSTER, cluster)

    def commit(self) -> None:
        self._writing().commit()

    def close(self) -> None:
        writer, self._writer = self._writer, None
        if writer is not None:
            writer.wait_merging_threads()

    def _meta(self) -> Any:
        return json.loads((self._path / "meta.json").read_bytes())

    def _writing(self) -> tantivy.IndexWriter:
        if self._writer is None:
            self._writer = self._index.writer(_WRITER_MEMORY, num_threads=1)
            # A killed commit leaves files whose names the next one may need.
            self._writer.garbage_collect_files()
        return self._writer


def _verify_checksum(path: Path) -> None:
    """tantivy ends each file with a CRC, which its Python bindings offer no way to check."""
    with path.open("rb") as file:
        end = file.seek(-_FOOTER_END.size, 2)
        length, _ = _FOOTER_END.unpack(file.read())
        left = file.seek(end - length)
        expected = json.loads(file.read(length))["crc"]
        file.seek(0)
        checksum = 0
        while chunk := file.read(min(left, 2**20)):
            checksum, left = zlib.crc32(chunk, checksum), left - len(chunk)
    if checksum != expected:
        raise ValueError(f"wrong checksum in {path.name}")


class TantivySnapshot:
    def __init__(self, searcher: tantivy.Searcher, schema: tantivy.Schema) -> None:
        self._searcher = searcher
        self._schema = schema
        self.size = searcher.num_docs
        # Unlike `num_docs`, a term's frequency takes no notice of what was removed.
        self.removed = max(searcher.doc_freq(Field.TAGS, _FIRST_URL) - self.size, 0)

    def search(self, query: queries.Query, limit: int, *, by_day: bool = False) -> list[Match]:
        # tantivy panics at a limit of 0, and allocates for the whole limit.
        limit, order = max(min(limit, self.size), 1), DAY if by_day else None
        hits = self._searcher.search(self._translate(query), limit, count=False, order_by_field=order).hits
        addresses = [address for _, address in hits]
        keys, groups = (self._searcher.fast_field_values(name, addresses) for name in (KEY, GROUP))
        return list(map(Match, keys, groups, (score for score, _ in hits)))  # type: ignore[arg-type]

    def count(self, query: queries.Query) -> int:
        # An order by any field spares the scoring.
        found: Any = self._searcher.search(self._translate(query), 1, order_by_field=KEY)
        return int(found.count)

    def facet_keys(
        self, query: queries.Query, limit: int, *, by_group: bool = False
    ) -> tuple[dict[str, int], int]:
        terms = {"field": _GROUP_FACET_KEY if by_group else _FACET_KEY, "size": limit, "segment_size": limit}
        answer = self._searcher.aggregate(self._translate(query), {"answer": {"terms": terms}})["answer"]
        return {each["key"]: each["doc_count"] for each in answer["buckets"]}, answer["sum_other_doc_count"]

    def groups(self, query: queries.Query) -> int:
        return round(self._searcher.cardinality(self._translate(query), GROUP))

    def frequency(self, field: Field, term: str) -> int:
        return self._searcher.doc_freq(field, term)

    def completions(self, field: Field, prefix: str, limit: int) -> list[tuple[str, int]]:
        return self._searcher.terms_with_prefix(field, prefix, limit=limit)

    def source_hashes(self) -> Iterator[tuple[str, bytes]]:
        for _, address in self._searcher.search(Query.all_query(), self.size + 1).hits:
            document = self._searcher.doc(address)
            yield document[_CLUSTER][0], bytes(document[_SOURCE_HASH][0])

    def _translate(self, query: queries.Query) -> Query:
        schema, translate = self._schema, self._translate
        match query:
            case queries.Words(field, (term,)):
                return Query.term_query(schema, field, term, "freq")
            case queries.Scored(part, score, is_constant):
                return (Query.const_score_query if is_constant else Query.boost_query)(translate(part), score)
            case queries.Boolean(must, should, must_not):
                parts = [(Occur.Must, translate(each)) for each in must]
                parts += [(Occur.Should, translate(each)) for each in should]
                wanted = parts or [(Occur.Must, Query.all_query())]
                return Query.boolean_query(wanted + [(Occur.MustNot, translate(each)) for each in must_not])
            case queries.Words(field, terms, slack):
                orders = (terms, terms[::-1]) if slack else (terms,)
                phrases = [Query.phrase_query(schema, field, list(each), slop=slack) for each in orders]
                return Query.disjunction_max_query(phrases) if slack else phrases[0]
            case queries.Best(choices):
                return Query.disjunction_max_query([*map(translate, choices)], TIE_BREAKER)
            case queries.Among(name, values):
                # For a few dozen values this is quicker than tantivy's set of terms.
                return Query.boolean_query(
                    [(Occur.Should, Query.term_query(schema, name, each, "basic")) for each in values]
                )
            case queries.Days(first, last):
                return Query.range_query(schema, DAY, FieldType.Integer, first, last)
            case queries.Prefix(field, start):
                return Query.fuzzy_term_query(schema, field, start, distance=0, prefix=True)
