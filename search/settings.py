"""The `[search]` and `[serve]` tables of the configuration."""

import re
from typing import Annotated

from msgspec import Meta, Struct

from onefold.store.errors import UsageError
from onefold.store.overrides import overrides_of
from onefold.store.tables import Tables

_PATH = re.compile(r"(/?[\w~-][\w.~-]*(/[\w~-][\w.~-]*)*)?/?", re.ASCII)
_ORIGIN = re.compile(r"\*|https?://([a-z0-9_.-]+|\[[0-9a-f:]+\])(:\d{1,5})?/?", re.IGNORECASE)


class SearchSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The owner's word, which counts at query time."""

    synonyms: tuple[Annotated[tuple[str, ...], Meta(min_length=2)], ...] = ()  # each group finds one another
    best_bets: dict[str, Annotated[str, Meta(pattern="^https?://")]] = {}  # words, and the URL to put first

    def bet_for(self, query: str) -> str | None:
        """The URL of the best bet that has just these words."""
        return next((url for text, url in self.best_bets.items() if _words(text) == _words(query)), None)

    def with_decisions(self, tables: Tables) -> "SearchSettings":
        """Adds what the owner decided on the pages. For the same words, the config file's bet wins."""
        decided = overrides_of(tables, "synonym", "best-bet")
        synonyms = (each.subjects for each in decided if each.kind == "synonym")
        bets = {each.subjects[0]: each.subjects[1] for each in decided if each.kind == "best-bet"}
        bets = {query: url for query, url in bets.items() if not self.bet_for(query)}
        return SearchSettings((*self.synonyms, *synonyms), self.best_bets | bets)


def _words(text: str) -> set[str]:
    return set(text.casefold().split())


class ServeSettings(Struct, frozen=True, forbid_unknown_fields=True):
    host: Annotated[str, Meta(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65_535)] = 8080  # 0 takes any free port
    token_env: str = "ONEFOLD_TOKEN"  # the environment variable that holds the owner's token
    public_hosts: tuple[str, ...] = ()  # names under which others reach it, as through a reverse proxy
    base_path: str = "/"  # where a reverse proxy puts it, such as "/search/"
    allow_origins: tuple[str, ...] = ()  # sites whose pages may call the search API
    # The rest is for `serve --visitors`.
    site_name: str = ""
    show_private: bool = False  # search pages that were fetched with credentials too
    requests_per_minute: Annotated[int, Meta(ge=0)] = 300  # for each client; 0 is no limit
    proxies: Annotated[int, Meta(ge=0)] = 1  # reverse proxies in front, each adding to X-Forwarded-For
    keep_queries_days: Annotated[int, Meta(ge=0, le=3650)] = 30  # 0 keeps none

    @property
    def prefix(self) -> str:
        """What goes before every address of the server: "/search", or nothing."""
        return f"/{self.base_path.strip('/')}".rstrip("/")

    def check(self) -> None:
        """Refuses values of the right type that cannot mean anything."""
        if not _PATH.fullmatch(self.base_path):
            raise UsageError(f'serve.base_path must be a path such as "/search/", not {self.base_path!r}.')
        for origin in self.allow_origins:
            if not _ORIGIN.fullmatch(origin):
                raise UsageError(
                    'serve.allow_origins takes a scheme and a host, such as "https://example.com", '
                    f'or "*" for every site, not {origin!r}.'
                )
