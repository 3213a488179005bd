"""Brings the sections' embeddings up to date with the word index.

A vector is kept by the hash of its text as soon as it is made, so a run that is cut short repeats nothing.
A page counts as embedded only once the file of vectors is saved with it.
"""

import time
from collections.abc import Callable
from pathlib import Path

import xxhash

from onefold.indexer.meaning.model import MAX_TOKENS, Model
from onefold.indexer.meaning.vectors import VectorWriter, packed, stored
from onefold.indexer.records import record_of
from onefold.indexer.sections import outline_of
from onefold.indexer.sources import searchable_content
from onefold.store.documents import UNTITLED, Document
from onefold.store.tables import Tables

_CHARACTERS = 10 * MAX_TOKENS
_COMMIT_SECONDS = 1.0
_SAVE_SECONDS = 60.0


def texts_of(document: Document) -> list[str]:
    title = (document.title or document.heading)[:200]
    (blocks, sections), texts = outline_of(document), []
    for section, end in zip(sections, [*(each.start for each in sections[1:]), None], strict=True):
        text = "\n".join(blocks[section.start : end])
        heading, _, body = text.partition("\n") if section.level != UNTITLED else ("", "", text)
        texts.append(f"{title}. {heading[:200]}. {body[:_CHARACTERS]}")
    return texts


def embed_sections(
    tables: Tables, folder: Path, model: Model, on_progress: Callable[[int, int], None]
) -> None:
    """`on_progress` is told the pages done and the pages to do."""
    writer = VectorWriter(folder, afresh=tables.recall("embedded-with", str) != model.identity)
    if writer.is_new:
        tables.embedded.clear()
        tables.remember("embedded-with", model.identity)
    wanted = _wanted(tables)
    stale = {page: len(hashes) for page, (key, hashes) in tables.embedded.items() if wanted.get(page) != key}
    for page, sections in stale.items():
        writer.remove(page, sections)
        tables.embedded.delete(page)
    missing = [page for page in wanted if page not in tables.embedded]
    unsaved: dict[int, list[bytes]] = {}

    def save() -> None:
        writer.save()
        for page, hashes in unsaved.items():
            tables.embedded.put(page, (wanted[page], hashes))
        unsaved.clear()
        tables.checkpoint()

    saved = committed = time.monotonic()
    for done, page in enumerate(missing, 1):
        hashes = []
        for text in texts_of(tables.document(wanted[page])):
            hashes.append(xxhash.xxh3_128_digest(f"{model.identity}\n{text}".encode()))
            if hashes[-1] not in tables.vectors:
                tables.vectors.put(hashes[-1], packed(model.embed([text])[0]))
            if time.monotonic() - committed > _COMMIT_SECONDS:
                tables.checkpoint()
                committed = time.monotonic()
        writer.add(page, stored(tables, hashes))
        unsaved[page] = hashes
        on_progress(done, len(missing))
        if time.monotonic() - saved > _SAVE_SECONDS:
            save()
            saved = time.monotonic()
    if stale or missing:
        save()
        _forget_unused(tables)


def _wanted(tables: Tables) -> dict[int, bytes]:
    """The document of each representative. A listing means no more than the pages that it lists."""
    wanted = {}
    for name, cluster in tables.clusters.items():
        record, seen = record_of(tables, name), searchable_content(tables.pages[cluster.members[0]])
        if record and seen and not seen.lists_others:
            wanted[cluster.members[0]] = seen.document
    return wanted


def _forget_unused(tables: Tables) -> None:
    """Only once they are the most, since a text that went may come back."""
    used = {each for _, hashes in tables.embedded.values() for each in hashes}
    if len(tables.vectors) > 2 * len(used):
        for unused in set(tables.vectors.keys()) - used:
            tables.vectors.delete(unused)
