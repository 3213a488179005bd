"""Python runs this first in each process of a test: no worker looks up or reaches anything but loopback."""

import os
import socket
import sys
from ipaddress import ip_address
from pathlib import Path

NAMES = "ONEFOLD_TEST_NAMES"
"""Names a folder with a file for each host name, which holds its address. `asked` logs the look-ups."""


def confine(replace=setattr):
    look_up, connect = socket.getaddrinfo, socket.socket.connect

    def resolve(name, *arguments, **options):
        if name not in (None, "localhost") and not _is_address(name):
            folder = Path(os.environ.get(NAMES, os.devnull))
            if folder.is_dir():
                with (folder / "asked").open("a") as log:
                    print(name, file=log)
            if not (folder / name).is_file():
                raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
            name = (folder / name).read_text()
        return look_up(name, *arguments, **options)

    def connect_nearby(self, address):
        if isinstance(address, tuple) and not address[0].startswith(("127.", "::1", "::ffff:127.")):
            raise AssertionError(f"A connection to {address} was attempted")
        return connect(self, address)

    replace(socket, "getaddrinfo", resolve)
    replace(socket.socket, "connect", connect_nearby)


def _is_address(name):
    try:
        return bool(ip_address(name))
    except ValueError:
        return False


if "onefold.crawler.workers.worker" in sys.orig_argv:
    confine()
