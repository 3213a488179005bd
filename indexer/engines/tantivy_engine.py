"""The default engine. Whoosh's query trees are translated node by node; tantivy's parser is never used."""

import json
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tantivy
from tantivy import FieldType, Occur, Query

from onefold.indexer.engines.interface import (
    CLUSTER,
    COUNTED,
    DAY,
    EVERY_PAGE,
    GROUP,
    KEY,
    POSITIONAL,
    TIE_BREAKER,
    Entry,
    Field,
    Match,
)

_WRITER_MEMORY = 48_000_000
_PROFILE, _GROUP_PROFILE = "profile", "group_profile"
_FOOTER_END = struct.Struct("<II")  # the length of the footer's JSON, and a magic number


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field(CLUSTER, stored=True, tokenizer_name="raw", index_option="basic")
    builder.add_bytes_field("stamp", stored=True)
    builder.add_integer_field(KEY, indexed=True, fast=True)
    builder.add_integer_field(GROUP, indexed=True, fast=True)
    builder.add_integer_field(DAY, fast=True)
    for name in (_PROFILE, _GROUP_PROFILE):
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
                if file.suffix != ".del":  # one of these may be left half written by a killed commit
                    _verify_checksum(file)

    def add(self, entry: Entry) -> None:
        document = tantivy.Document()
        document.add_text(CLUSTER, entry.cluster)
        document.add_integer(KEY, entry.key)
        if entry.stamp:
            document.add_bytes("stamp", entry.stamp)
            document.add_integer(GROUP, entry.group)
            document.add_integer(DAY, entry.day)
            document.add_text(_PROFILE, entry.profile)
        if entry.group_profile:
            document.add_text(_GROUP_PROFILE, entry.group_profile)
        for field, values in entry.fields.items():
            for value in values:
                document.add_text(field, value)
        self._writing().add_document(document)

    def remove(self, cluster: str) -> None:
        self._writing().delete_documents_by_term(CLUSTER, cluster)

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
        self.removed = max(searcher.doc_freq(Field.TAGS, EVERY_PAGE) - self.size, 0)

    def search(self, query: Any, limit: int, *, by_day: bool = False) -> list[Match]:
        # tantivy panics at a limit of 0, and allocates for the whole limit.
        limit, order = max(min(limit, self.size), 1), DAY if by_day else None
        hits = self._searcher.search(self._translate(query), limit, count=False, order_by_field=order).hits
        addresses = [address for _, address in hits]
        keys, groups = (self._searcher.fast_field_values(name, addresses) for name in (KEY, GROUP))
        return list(map(Match, keys, groups, (score for score, _ in hits)))  # type: ignore[arg-type]

    def count(self, query: Any) -> int:
        found: Any = self._searcher.search(
            self._translate(query), 1, order_by_field=KEY
        )  # spares the scoring
        return int(found.count)

    def profiles(self, query: Any, limit: int, *, by_group: bool = False) -> tuple[dict[str, int], int]:
        request = {
            "terms": {"field": _GROUP_PROFILE if by_group else _PROFILE, "size": limit, "segment_size": limit}
        }
        answer = self._searcher.aggregate(self._translate(query), {"answer": request})["answer"]
        return {each["key"]: each["doc_count"] for each in answer["buckets"]}, answer["sum_other_doc_count"]

    def groups(self, query: Any) -> int:
        return round(self._searcher.cardinality(self._translate(query), GROUP))

    def frequency(self, field: Field, term: str) -> int:
        return self._searcher.doc_freq(field, term)

    def completions(self, field: Field, prefix: str, limit: int | None = None) -> list[tuple[str, int]]:
        return self._searcher.terms_with_prefix(field, prefix, limit=limit)

    def stamps(self) -> Iterator[tuple[str, bytes]]:
        for _, address in self._searcher.search(Query.all_query(), self.size + 1).hits:
            document = self._searcher.doc(address)
            yield document[CLUSTER][0], bytes(document["stamp"][0])

    def _translate(self, node: Any) -> Query:
        query = self._translate_unboosted(node)
        boost = getattr(node, "boost", 1.0)
        return query if boost == 1.0 else Query.boost_query(query, boost)

    def _translate_unboosted(self, node: Any) -> Query:
        # Matching on names spares a writer the import of Whoosh.
        match type(node).__name__:
            case "Term":
                return Query.term_query(self._schema, node.fieldname, node.text, "freq")
            case "Among":
                # For a few dozen values this is quicker than tantivy's set of terms.
                terms = (
                    Query.term_query(self._schema, node.fieldname, each, "basic") for each in node.values
                )
                return Query.boolean_query([(Occur.Should, each) for each in terms])
            case "TermRange":
                return Query.range_query(self._schema, DAY, FieldType.Integer, int(node.start), int(node.end))
            case "Phrase":
                return Query.phrase_query(self._schema, node.fieldname, node.words)
            case "SpanNear2":
                return self._near(node)
            case "Prefix":
                return Query.fuzzy_term_query(
                    self._schema, node.fieldname, node.text, distance=0, prefix=True
                )
            case "And":
                return self._boolean([(Occur.Must, child) for child in node.subqueries])
            case "Or":
                return self._boolean([(Occur.Should, child) for child in node.subqueries])
            case "DisjunctionMax":
                return Query.disjunction_max_query([*map(self._translate, node.subqueries)], TIE_BREAKER)
            case "AndNot":
                return self._boolean([(Occur.Must, node.a), (Occur.MustNot, node.b)])
            case "AndMaybe":
                return self._boolean([(Occur.Must, node.a), (Occur.Should, node.b)])
            case "ConstantScoreQuery":
                return Query.const_score_query(self._translate(node.child), node.score)
            case "Every":
                return Query.all_query()
            case "_NullQuery":
                return Query.empty_query()
        raise TypeError(f"no translation for {node!r}")

    def _boolean(self, clauses: list[tuple[Occur, Any]]) -> Query:
        return Query.boolean_query([(occur, self._translate(node)) for occur, node in clauses])

    def _near(self, node: Any) -> Query:
        # Whoosh's slop is the distance between two words, and tantivy's the number of words between them.
        first, second = node.qs
        return Query.disjunction_max_query(
            [
                Query.phrase_query(self._schema, first.fieldname, words, slop=node.slop - 1)
                for words in ([first.text, second.text], [second.text, first.text])
            ]
        )
