"""Tells public network addresses from loopback, private and link-local ones."""

import socket
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from onefold.dedup.urls.keys import name_and_port

LOOKUP_SECONDS = 10.0
PROXIED_LOOKUP_SECONDS = 2.0
"""The wait is shorter behind a proxy, where a look-up of an outside name often gets no answer."""

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Python versions disagree about the first; the second is a cloud's host agent, behind a public number.
_NEVER_PUBLIC = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))


@lru_cache(maxsize=4096)
def is_private_address(text: str) -> bool:
    """Whether an IP address is anything but an ordinary public one."""
    address = _unwrapped(ip_address(text))
    if isinstance(address, IPv6Address) and address not in _GLOBAL_UNICAST:
        return True
    return not address.is_global or address.is_multicast or any(address in net for net in _NEVER_PUBLIC)


def is_loopback(url: str) -> bool:
    """Whether a URL names this machine, by a literal address or as localhost."""
    name = _name_of(url)
    literal = _literal(name)
    if literal is None:
        return f".{name}".rstrip(".").endswith(".localhost")
    return (getattr(literal, "ipv4_mapped", None) or literal).is_loopback


async def is_private(url: str, seconds: float = LOOKUP_SECONDS) -> bool | None:
    """Whether a URL's host has a private address. None if its name does not resolve in time."""
    import asyncio  # `onefold search` imports this module, and starts sooner without asyncio.

    name = _name_of(url)
    if _literal(name) is not None:
        return is_private_address(name)
    if is_loopback(url):
        return True
    try:
        async with asyncio.timeout(seconds):
            found = await asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return None
    return any(is_private_address(str(entry[4][0])) for entry in found)


def _name_of(url: str) -> str:
    return name_and_port(url)[0].strip("[]")


@lru_cache(maxsize=4096)
def _literal(name: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(name)
    except ValueError:
        return None


def _unwrapped(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 one is routed to, if there is one."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address
