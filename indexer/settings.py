"""The `[index]` table of the configuration. A folder remembers it under the name "index"."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class IndexSettings(Struct, frozen=True, forbid_unknown_fields=True):
    engine: Literal["tantivy", "whoosh"] = "tantivy"
    canonicals_per_cluster: Annotated[int, Meta(ge=1, le=100)] = 1
    language: str = "english"
