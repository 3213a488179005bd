"""The `[index]` table of the configuration. A folder remembers it under the name "index"."""

from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta, Struct

from onefold.store.errors import UsageError

_STEMMERS = """ar:arabic hy:armenian eu:basque ca:catalan cs:czech da:danish nl:dutch en:english eo:esperanto
et:estonian fi:finnish fr:french de:german el:greek hi:hindi hu:hungarian id:indonesian ga:irish it:italian
lt:lithuanian ne:nepali no:norwegian fa:persian pl:polish pt:portuguese ro:romanian ru:russian sr:serbian
st:sesotho es:spanish sv:swedish ta:tamil tr:turkish yi:yiddish"""
STEMMERS = dict(pair.split(":") for pair in _STEMMERS.split())
"""Snowball's name for each language's code."""
_LANGUAGES = (*STEMMERS.values(), "none")

if TYPE_CHECKING:
    Language = str
else:
    Language = Literal[_LANGUAGES]
EngineName = Literal["tantivy", "whoosh"]


class IndexSettings(Struct, frozen=True, forbid_unknown_fields=True):
    engine: EngineName = "tantivy"
    canonicals_per_cluster: Annotated[int, Meta(ge=1, le=100)] = 1
    language: Language = "english"  # of a page that declares none, and whose text does not show it
    semantic: bool = False  # embed sections, and rank by meaning too
    model: Annotated[str, Meta(min_length=1)] = "Xenova/all-MiniLM-L6-v2"  # on the hub, or a folder

    def require_stemmer(self) -> None:
        """For settings that a program made, which no decoder has checked."""
        if self.language not in _LANGUAGES:
            choices = ", ".join(_LANGUAGES)
            raise UsageError(
                f"There is no stemmer for {self.language!r}. Set index.language to one of: {choices}."
            )
