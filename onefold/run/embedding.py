"""Embeds a folder's sections at the end of a run, if the extra and the model can be had."""

from collections.abc import Callable
from pathlib import Path

from onefold.indexer.meaning.loading import NoMeaningError, needing_the_extra
from onefold.store.tables import Tables


def embed(tables: Tables, folder: Path, model: str, on_progress: Callable[[int, int], None]) -> str | None:
    """Returns a note if the extra or the model is missing, which does not fail the run."""
    try:
        with needing_the_extra():
            from onefold.indexer.meaning.embedding import embed_sections
            from onefold.indexer.meaning.model import Model
        embed_sections(tables, folder, Model(model, download=True), on_progress)
    except NoMeaningError as error:
        return str(error)
    return None
