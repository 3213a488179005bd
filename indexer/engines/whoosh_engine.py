"""The Whoosh engine."""

import heapq
import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from whoosh import analysis, collectors, fields, formats, index, query, scoring

from onefold.indexer.engines.interface import Entry, Match
from onefold.indexer.engines.queries import (
    COUNTED,
    DAY,
    POSITIONAL,
    TIE_BREAKER,
    Among,
    Best,
    Boolean,
    Days,
    Field,
    Prefix,
    Query,
    Scored,
    Words,
)

_WRITER_MEGABYTES = 96
_LOCK_SECONDS = 1.0  # A child that is just ending may let go of the engine's lock after ours.
_LONGEST_TERM = 10_000  # No query is this long.


class _Spaced(analysis.Tokenizer):  # type: ignore[misc]
    """Cuts at white space, and leaves one position empty between values, as tantivy does."""

    GAP = "\0"

    def __call__(self, value: str, positions: bool = False, **_: object) -> Iterator[Any]:
        token = analysis.Token(positions)
        token.boost = 1.0
        for token.pos, token.text in enumerate(value.split()):
            if token.text != self.GAP and len(token.text) < _LONGEST_TERM:
                yield token


class _BM25(scoring.BM25F):  # type: ignore[misc]
    """With tantivy's inverse document frequency, so that one set of weights serves both."""

    def idf(self, searcher: Any, fieldname: str, text: str) -> float:
        whole = searcher.get_parent()
        frequency = whole.doc_frequency(fieldname, text)
        return math.log(1 + (whole.doc_count_all() - frequency + 0.5) / (frequency + 0.5))


def _schema() -> Any:
    schema = fields.Schema(
        cluster=fields.ID(), key=fields.ID(), group=fields.ID(), day=fields.ID(), about=fields.STORED()
    )
    for field in Field:
        kind = formats.Positions if field in POSITIONAL else formats.Frequency
        schema.add(field.value, fields.FieldType(kind(), _Spaced(), scorable=field in COUNTED))
    return schema


class WhooshEngine:
    def __init__(self, path: Path, *, create: bool) -> None:
        name = "ONEFOLD_INDEX"  # Whoosh removes any file whose name begins so.
        self._index = (
            index.create_in(str(path), _schema(), name) if create else index.open_dir(str(path), name)
        )
        self._writer: Any = None

    def snapshot(self) -> "WhooshSnapshot":
        # Whoosh's searchers cannot be shared between threads.
        return WhooshSnapshot(self._index.searcher(weighting=_BM25()))

    def generation(self) -> int:
        return int(self._index.latest_generation())

    def verify(self) -> None:
        with self._index.reader() as reader:
            for _ in reader.all_stored_fields():
                pass
            for _ in reader.all_terms():
                pass

    def add(self, entry: Entry) -> None:
        texts = {field.value: self._text(field, values) for field, values in entry.fields.items() if values}
        terms = {"key": str(entry.key), "group": str(entry.group), "day": f"{entry.day:08}"}
        about = tuple(entry._replace(fields={}))
        self._writing().add_document(cluster=entry.cluster, about=about, **terms, **texts)

    def remove(self, cluster: str) -> None:
        self._writing().delete_by_term("cluster", cluster)

    def commit(self) -> None:
        self._writing().commit()
        self._writer = None

    def close(self) -> None:
        writer, self._writer = self._writer, None
        if writer is not None:
            try:
                writer.cancel()
            finally:
                if writer.writelock.locked:  # After a failed commit, cancelling fails too.
                    writer.writelock.release()

    def _text(self, field: Field, values: list[str]) -> str:
        if field not in COUNTED:
            return " ".join(set(" ".join(values).split()))
        return f" {_Spaced.GAP} ".join(values)

    def _writing(self) -> Any:
        if self._writer is None:
            self._writer = self._index.writer(limitmb=_WRITER_MEGABYTES, timeout=_LOCK_SECONDS)
        return self._writer


class WhooshSnapshot:
    def __init__(self, searcher: Any) -> None:
        self._searcher = searcher
        self._leaves: dict[Query, dict[int, float]] = {}
        self.size: int = searcher.doc_count()
        self.removed: int = searcher.doc_count_all() - self.size

    def __del__(self) -> None:
        self._searcher.close()

    def search(self, asked: Query, limit: int, *, by_day: bool = False) -> list[Match]:
        scores = self._scores(asked)
        if by_day:
            scores = {number: self._entry(number).day for number in scores}
        entries = ((self._entry(number), scores[number]) for number in _best(scores, limit))
        return [Match(entry.key, entry.group, score) for entry, score in entries]

    def count(self, asked: Query) -> int:
        return len(self._scores(asked))

    def facet_keys(self, asked: Query, limit: int, *, by_group: bool = False) -> tuple[dict[str, int], int]:
        counts = Counter(
            each.group_facet_key if by_group else each.facet_key
            for each in map(self._entry, self._scores(asked))
        )
        commonest = dict(counts.most_common(limit))
        return commonest, counts.total() - sum(commonest.values())

    def groups(self, asked: Query) -> int:
        return len({self._entry(number).group for number in self._scores(asked)})

    def frequency(self, field: Field, term: str) -> int:
        return int(self._searcher.doc_frequency(field.value, term))

    def completions(self, field: Field, prefix: str, limit: int) -> list[tuple[str, int]]:
        terms = self._searcher.reader().iter_prefix(field.value, prefix)
        counted = ((term.decode(), info.doc_frequency()) for term, info in terms)
        return sorted(counted, key=lambda each: (-each[1], each[0]))[:limit]

    def source_hashes(self) -> Iterator[tuple[str, bytes]]:
        for stored in self._searcher.all_stored_fields():
            entry = Entry(*stored["about"])
            yield entry.cluster, entry.source_hash

    def _entry(self, number: int) -> Entry:
        """Without its fields."""
        return Entry(*self._searcher.stored_fields(number)["about"])

    def _scores(self, asked: Query) -> dict[int, float]:
        """Every match with its score. Whoosh runs the leaves, and their results are joined here.

        Its own AndNot lets excluded documents through, and its And recurses once for each clause.
        """
        match asked:
            case Scored(part, score, is_constant):
                return {at: score if is_constant else score * own for at, own in self._scores(part).items()}
            case Best(choices):
                parts = list(map(self._scores, choices))
                tops = {at: max(part.get(at, 0) for part in parts) for at in set[int]().union(*parts)}
                return {at: top + TIE_BREAKER * (_sum(parts, at) - top) for at, top in tops.items()}
            case Boolean(must, should, must_not):
                required, optional, barred = ([*map(self._scores, each)] for each in (must, should, must_not))
                found = set[int]().union(*required[:1] or optional or [self._searcher.reader().all_doc_ids()])
                parts = required + optional
                return {at: _sum(parts, at) for at in found.intersection(*required).difference(*barred)}
        if asked not in self._leaves:
            collector = collectors.UnlimitedCollector()
            self._searcher.search_with_collector(_leaf(asked), collector)
            self._leaves[asked] = {number: score for score, number in collector.items}
        return self._leaves[asked]


def _leaf(asked: Words | Prefix | Among | Days) -> Any:
    match asked:
        case Words(field, (term,)):
            return query.Term(field.value, term)
        case Words(field, terms, 0):
            return query.Phrase(field.value, list(terms))
        case Words(field, terms, slack):  # Whoosh's slop is a distance, so neighbours have 1.
            words = [query.Term(field.value, each) for each in terms]
            return query.SpanNear2(words, slop=slack + 1, ordered=False)
        case Prefix(field, start):
            return query.Prefix(field.value, start)
        case Among(name, values):
            return query.Or([query.Term(name, str(each)) for each in values])
        case Days(first, last):
            return query.TermRange(DAY, f"{first:08}", f"{last:08}")


def _sum(parts: list[dict[int, float]], number: int) -> float:
    return sum(part.get(number, 0) for part in parts)


def _best(scores: dict[int, float], limit: int) -> list[int]:
    return heapq.nsmallest(limit, scores, key=lambda number: (-scores[number], number))
