"""Erases the vectors of texts that have gone."""

from contextlib import suppress
from pathlib import Path

from onefold.indexer.meaning.loading import FILE
from onefold.indexer.sources import searchable_content
from onefold.store.tables import Tables


def purge_vectors(tables: Tables, folder: Path) -> None:
    """The file of vectors keeps those that were removed from it, so it is written anew."""
    for page, (document, _) in list(tables.embedded.items()):
        seen = searchable_content(tables.pages[page]) if page in tables.memberships else None
        if seen is None or seen.document != document:
            tables.embedded.delete(page)
    used = {each for _, hashes in tables.embedded.values() for each in hashes}
    for unused in set(tables.vectors.keys()) - used:
        tables.vectors.delete(unused)
    (folder / FILE).unlink(missing_ok=True)
    tables.checkpoint()
    if used:
        with suppress(ImportError):  # Without the extra, the next run that has it makes the file.
            from onefold.indexer.meaning.vectors import VectorWriter, stored

            writer = VectorWriter(folder, afresh=True)
            for page, (_, hashes) in tables.embedded.items():
                writer.add(page, stored(tables, hashes))
            writer.save()
