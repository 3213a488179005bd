"""Addresses are only classified here; none is connected to."""

import pytest

from onefold.crawler.fetch.addresses import is_loopback, is_private, is_private_address

PRIVATE = """127.0.0.1 127.9.9.9 0.0.0.0 10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1
192.0.0.192 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1%eth0 fc00::1 fec0::1 ff02::1 ff0e::1
::ffff:127.0.0.1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:7f00:1:: 2001::1"""
PUBLIC = "93.184.216.34 172.32.0.1 2606:2800:220:1::1 ::ffff:93.184.216.34 64:ff9b::93.184.216.34"


@pytest.mark.parametrize("address", PRIVATE.split())
def test_private_addresses(address):
    assert is_private_address(address)


@pytest.mark.parametrize("address", PUBLIC.split())
def test_public_addresses(address):
    assert not is_private_address(address)


def test_loopback_is_known_without_a_lookup():
    for host in (
        "localhost",
        "localhost.:80",
        "app.localhost:3000",
        "127.0.1.5:8480",
        "[::1]",
        "[::ffff:7f00:1]",
    ):
        assert is_loopback(f"http://{host}/")
    for host in ("notlocalhost", "localhost.example", "127.example", "10.0.0.1"):
        assert not is_loopback(f"http://{host}/")


async def test_seeds_are_classified_by_their_host():
    assert await is_private("http://localhost:8000/")
    assert await is_private("http://[fd00::1]:8000/")
    assert not await is_private("http://93.184.216.34/")
