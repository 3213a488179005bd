"""Decides which of two addresses of one page is fetched, and which is taken for the copy."""


class Precedence:
    def __init__(self, roots: list[str]) -> None:
        """It keeps `roots` itself, and so sees the roots that are added later."""
        self._roots = roots
        self._ranks: dict[str, int] = {}  # by a root's directory
        self._ranked = 0

    def key(self, url: str) -> tuple[int, bool, int, str]:
        """Sorts the better address first: the one below the earlier seed, then https, then the shorter."""
        return self._rank(url), not url.startswith("https"), len(url), url

    def _rank(self, url: str) -> int:
        """The position among the roots of the innermost one whose directory holds the URL."""
        for rank in range(self._ranked, len(self._roots)):
            self._ranks.setdefault(_directory_of(self._roots[rank]), rank)
        self._ranked = len(self._roots)
        directory = _directory_of(url)
        while directory and directory not in self._ranks:
            directory = _directory_of(directory[:-1])
        return self._ranks.get(directory, self._ranked)


def _directory_of(url: str) -> str:
    path = url.partition("?")[0]
    return path[: path.rfind("/") + 1]
