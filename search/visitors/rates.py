"""Limits each client's requests. Addresses are held in memory only, and for a minute or two."""

import ipaddress
import re
from collections.abc import Callable, Sequence
from contextlib import suppress

_WINDOW_SECONDS = 60
_GUESSES_OF_ONE, _GUESSES_OF_ALL = 10, 100  # Wrong tokens a minute.
_EVERYONE = ("",)
_FORWARDED_FOR = re.compile(r'\bfor="?([^";,\s]+)', re.IGNORECASE)  # RFC 7239


class RateLimit:
    """A token bucket for each client, which holds a minute's requests.

    A request is charged to every name of its client, and waits until each of them has room.
    """

    def __init__(self, per_minute: int) -> None:
        self._cost = _WINDOW_SECONDS / per_minute if per_minute else 0.0
        self._full_at: dict[str, float] = {}
        self._next_sweep = 0.0

    def wait(self, names: Sequence[str], now: float) -> float:
        """Counts a request and returns 0 if it may go ahead.

        Otherwise it returns the seconds until one may.
        """
        if now >= self._next_sweep:
            self._full_at = {each: full for each, full in self._full_at.items() if full > now}
            self._next_sweep = now + _WINDOW_SECONDS
        if not (wait := self.peek(names, now)):
            for name in names:
                self._full_at[name] = max(self._full_at.get(name, now), now) + self._cost
        return wait

    def peek(self, names: Sequence[str], now: float) -> float:
        """What `wait` would answer. Nothing is counted."""
        owed = max(now, *(self._full_at.get(name, now) for name in names)) - now + self._cost
        return max(round(owed - _WINDOW_SECONDS, 6), 0)


class GuessLimit:
    """Wrong tokens are limited for each client, and for all together, since an address can be made up."""

    def __init__(self) -> None:
        self._of_one, self._of_all = RateLimit(_GUESSES_OF_ONE), RateLimit(_GUESSES_OF_ALL)

    def wait(self, names: Sequence[str], now: float) -> float:
        """The seconds until a token from this client is looked at again."""
        return max(self._of_one.peek(names, now), self._of_all.peek(_EVERYONE, now))

    def note_wrong(self, names: Sequence[str], now: float) -> None:
        self._of_one.wait(names, now)
        self._of_all.wait(_EVERYONE, now)


def client_names(peer: str, header: Callable[[str, list[str]], Sequence[str]], proxies: int) -> list[str]:
    """The client's address by each header that a proxy may have set. `header` gives a header's lines.

    A proxy sets one of them and passes on the others as the client wrote them, so all are counted.
    Each name includes its header, or a client could use up the requests of an address that it made up.
    """
    hops = {
        "X-Forwarded-For": [hop for line in header("X-Forwarded-For", []) for hop in line.split(",")],
        "Forwarded": [hop for line in header("Forwarded", []) for hop in _FORWARDED_FOR.findall(line)],
        "X-Real-IP": list(header("X-Real-IP", [])),
    }
    # A header with fewer hops than another was set by an inner proxy, so it names no client.
    depth = min(proxies, max(map(len, hops.values())))
    with suppress(ValueError):
        if depth and not _address(peer).is_global:
            return [
                f"{name} {_client_network(each[-depth])}" for name, each in hops.items() if len(each) >= depth
            ]
    return [_client_network(peer)]


def _client_network(text: str) -> str:
    """What identifies a client: its IPv4 address, or the /64 of its IPv6 address, all of which one user
    controls.
    """
    with suppress(ValueError):
        address = _address(text.strip())
        return str(address if address.version == 4 else ipaddress.ip_network((address, 64), strict=False))
    return ""


def _address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    """Parses an address, without the port that some proxies add."""
    host = text.partition(":")[0] if text.count(":") == 1 else text.lstrip("[").partition("]")[0]
    address = ipaddress.ip_address(host)
    return getattr(address, "ipv4_mapped", None) or address
