"""Decides which URLs a crawl may ask for."""

from collections.abc import Iterable, Sequence

from onefold.dedup.urls.keys import seen_key, without_route
from onefold.dedup.urls.patterns import Patterns
from onefold.store.reasons import Exclusion


class Scope:
    """The `follow` patterns or else each seed's directory on its site, less what `block` matches."""

    def __init__(self, seeds: Iterable[str], follow: Sequence[str] = (), block: Sequence[str] = ()) -> None:
        self._follow = Patterns(follow)
        self._block = Patterns(block)
        self._seeds: set[str] = set()
        self._directories: dict[str, set[str]] = {}  # each with the seeds that lie in it
        for seed in seeds:
            self.add_seed(seed)

    def add_seed(self, url: str) -> None:
        """Brings a seed, or the target of a seed's redirect, into scope."""
        place = _place_of(url)
        self._seeds.add(place)
        if f"{place}/" not in self._seeds:
            self._directories.setdefault(_directory_of(place), set()).add(place)
        # A seed /docs that redirects to /docs/ named that directory, and not a file in the one above.
        slashless = place.removesuffix("/")
        if slashless != place and slashless in self._seeds:
            above = _directory_of(slashless)
            self._directories.get(above, set()).discard(slashless)

    def refusal(self, url: str, *, asset: bool = False) -> Exclusion | None:
        """Why a URL may not be fetched, or None if it may. An asset may lie anywhere."""
        if self._block and self._block.matches(url):
            return Exclusion.BLOCKED
        if asset:
            return None
        place = _place_of(url)
        if place in self._seeds:
            return None
        if self._follow:
            return None if self._follow.matches(url) else Exclusion.SCOPE
        return None if self._is_below_a_seed(place) and not self._follow.excepts(url) else Exclusion.SCOPE

    def _is_below_a_seed(self, place: str) -> bool:
        path = without_route(place).partition("?")[0] + "/"  # /docs belongs with /docs/
        end = 0
        while end := path.find("/", end) + 1:
            if self._directories.get(path[:end]):
                return True
        return False


def _place_of(url: str) -> str:
    """A URL without its scheme and www."""
    return seen_key(url).partition("://")[2].removeprefix("www.")


def _directory_of(place: str) -> str:
    return without_route(place).partition("?")[0].rpartition("/")[0] + "/"
