"""The `[index]` table of the configuration. A folder remembers it under the name "index"."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Language = Literal[
    "arabic",
    "armenian",
    "basque",
    "catalan",
    "czech",
    "danish",
    "dutch",
    "english",
    "esperanto",
    "estonian",
    "finnish",
    "french",
    "german",
    "greek",
    "hindi",
    "hungarian",
    "indonesian",
    "irish",
    "italian",
    "lithuanian",
    "nepali",
    "norwegian",
    "persian",
    "polish",
    "portuguese",
    "romanian",
    "russian",
    "serbian",
    "sesotho",
    "spanish",
    "swedish",
    "tamil",
    "turkish",
    "yiddish",
    "none",
]
EngineName = Literal["tantivy", "whoosh"]


class IndexSettings(Struct, frozen=True, forbid_unknown_fields=True):
    engine: EngineName = "tantivy"
    canonicals_per_cluster: Annotated[int, Meta(ge=1, le=100)] = 1
    language: Language = "english"  # of a page that declares none, and whose text does not show it
    semantic: bool = False  # embed sections, and rank by meaning too
    model: Annotated[str, Meta(min_length=1)] = "Xenova/all-MiniLM-L6-v2"  # on the hub, or a folder
