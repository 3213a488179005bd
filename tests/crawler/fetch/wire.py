"""Loopback servers that speak raw bytes, for responses that no polite server would send."""

import asyncio
import contextlib
import socket
import ssl
import subprocess

import pytest


@contextlib.asynccontextmanager
async def serving(converse, host="127.0.0.1", tls=None):
    """Runs `converse(reader, writer)` for each connection, and gives the server's host and port."""
    tasks = set()

    async def connected(reader, writer):
        tasks.add(asyncio.current_task())
        with contextlib.closing(writer), contextlib.suppress(OSError, EOFError, asyncio.CancelledError):
            await converse(reader, writer)

    server = await asyncio.start_server(connected, host, 0, ssl=tls)
    try:
        yield f"{f'[{host}]' if ':' in host else host}:{server.sockets[0].getsockname()[1]}"
    finally:
        server.close()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks)


def answering(raw, heard=None):
    """Sends the same bytes to every request, and closes."""

    async def converse(reader, writer):
        request = await reader.readuntil(b"\r\n\r\n")
        if heard is not None:
            heard.append(request.decode())
        writer.write(raw)
        await writer.drain()

    return converse


def certificate(folder):
    """A self-signed certificate for 127.0.0.1: its file, and a server's context that uses it."""
    pem, key = folder / "ca.pem", folder / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-out", pem, "-keyout", key], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem, key)
    return str(pem), context


def signed_certificate(folder):
    """As `certificate`, whose file is here the authority: one that states no key usage, as is common."""
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=server -addext subjectAltName=IP:127.0.0.1"
    signing = "-CA ca.pem -CAkey key.pem -out server.pem -keyout server.key"
    subprocess.run(f"openssl {request} {signing}".split(), cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "server.pem", folder / "server.key")
    return str(folder / "ca.pem"), context


def confine_to_loopback(monkeypatch):
    """For tests that name a public address: even a faulty crawler cannot connect to it."""
    connect = socket.socket.connect

    def connect_nearby(self, address):
        if isinstance(address, tuple) and not address[0].startswith(("127.", "::1")):
            pytest.fail(f"A connection to {address} was attempted")
        return connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", connect_nearby)
