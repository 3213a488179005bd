"""The `[dedup]` table of the configuration."""

from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Struct

if TYPE_CHECKING:
    from onefold.store.tables import Tables

Weight = Annotated[float, Meta(ge=-1e6, le=1e6)]


class Weights(Struct, frozen=True, forbid_unknown_fields=True):
    """What each signal, a number from 0 to 1, adds to a page's quality score."""

    inlinks: Weight = 1.5
    outlinks: Weight = 0.3
    link_position: Weight = 0.7
    anchor_text: Weight = 0.5
    pagerank: Weight = 1.5
    date: Weight = 0.3
    url: Weight = 3.0
    popularity: Weight = 3.0
    site_quality: Weight = 0.5
    site_age: Weight = 0.3
    redirect_target: Weight = 1.0
    declared_canonical: Weight = 2.0
    sitemap: Weight = 1.0
    https: Weight = 1.0


class DedupSettings(Struct, frozen=True, forbid_unknown_fields=True):
    similarity: Annotated[float, Meta(ge=0.3, le=1)] = 0.8
    predict: bool = True
    ignore_params: tuple[str, ...] = ()
    prefer: tuple[str, ...] = ()
    duplicate_hosts: dict[str, tuple[str, ...]] = {}
    address_pairs: dict[str, tuple[str, ...]] = {}
    visits: str | None = None  # a CSV file of url,visits
    weights: Weights = Weights()


def settings_of(tables: "Tables") -> DedupSettings:
    """The settings under which a folder's clusters were made."""
    return tables.recall("dedup", DedupSettings) or DedupSettings()
