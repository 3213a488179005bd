"""Everything that a folder says, by way of the router, the argument parser and the MCP server's list.

Each function yields what was asked and what was answered. A new route, command or tool is asked unnamed.
"""

import asyncio
import gzip
import itertools
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import patch
from urllib.parse import urlencode

import lmdb
import zstandard

from onefold.cli import arguments
from onefold.search.searcher import Searcher
from onefold.search.web import server
from onefold.search.web.access import AccessPolicy
from onefold.store.store import Store
from tests.onefold.export.standin import StandIn
from tests.search.web import conftest as frontend

_EXPORTS = ("out.csv", "out.jsonl", "out.warc")
_NEVER_ENDING = ("serve", "demo", "mcp")


def queries_near(words):
    """Each word, its beginning and a misspelling of it, and some queries that find every page."""
    near = ((word, word[:-2], f"{word[:-3]}*", f"{word[:-1]}q") for word in words)
    return ["kettle", "-zzz", *itertools.chain.from_iterable(near)]


def leaks(answers, secrets):
    """An answer may repeat what it was asked."""
    return sorted(
        {
            (secret, asked[:120])
            for asked, answer in answers
            for secret in secrets
            if secret in answer.lower() and secret not in asked.lower()
        }
    )


def of_routes(data, queries, urls, *, as_owner=False):
    """From the visitors' server, and from the owner's without its token."""
    apps = []

    def build(*parts, **options):
        apps.append(server.build_app(*parts, **options))
        return apps[-1]

    options = [{"q": "kettle", name: value} for name, value in (("typing", 1), ("explain", 1), ("fold", 0))]
    asked = [
        [*({"q": each} for each in queries), *options],
        [{"url": each, "other": urls[0]} for each in urls],
        [{"q": "samovar", "explain": 1, "expected": each, "context": each} for each in urls],
    ]
    for visitors in (False,) if as_owner else (True, False):
        with (
            patch.object(frontend, "build_app", build),
            frontend.serving(
                data, AccessPolicy(exposed=True), visitors=visitors, allow_origins=("http://site.test",)
            ) as client,
        ):
            client = client if as_owner else client.stranger
            routes = {(route.method, route.resource.canonical) for route in apps[-1].router.routes()}
            assert ("GET", "/api/search") in routes
            for method, path in sorted(routes):
                if method == "GET" or (method == "POST" and not as_owner):
                    yield from _of_route(client, method, path, asked)


def _of_route(client, method, path, asked):
    """If the first of a group changes nothing in the answer, the route does not read that group."""

    def ask(params):
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        body = urlencode(params) if method == "POST" else None
        reply = client.send(method, f"{path}?{urlencode(params)}", headers, body)
        assert reply.status < 500, (path, params)
        answers.append((f"{method} {path} {params}", f"{reply.headers}{reply.text}"))
        return None if reply.status in (401, 403) else reply.text

    answers = []
    plain = ask({})
    for first, *others in asked:
        if ask(first) != plain:
            for params in others:
                ask(params)
    return answers


def parsers():
    found, add = {}, arguments.Commands.add

    def noting(self, name, *rest):
        found[name] = add(self, name, *rest)
        return found[name]

    with patch.object(arguments.Commands, "add", noting):
        arguments.parse(["stats"])
    return found


def of_public_commands(cli):
    """Those that take --public, and those whose output is meant for the site itself."""
    with StandIn() as index:
        given = {"file": _EXPORTS, "index": [index.url]}
        for name, parser in parsers().items():
            if "--public" not in parser._option_string_actions or name in ("import", "mcp"):
                continue
            operands = [given[action.dest] for action in parser._get_positional_actions()]
            for each in itertools.product(*operands):
                yield _run(cli, name, *each, "--public")
        yield "the published index", str(index.documents)
        index.shutdown()
    yield _run(cli, "export", "since.jsonl", "--since", "0", "--public")
    for name in parsers()["fixes"]._option_string_actions["--format"].choices:
        if name != "csv":  # That one is the owner's list of work.
            yield f"fixes {name}", cli.run("fixes", "--format", name).out
    if find_spec("pagefind"):
        yield _run(cli, "export", "bundle", "--pagefind")


def of_reports(cli, queries, urls):
    """The owner's commands that change nothing, and every export."""
    given = {"query": queries, "url": urls, "file": _EXPORTS}
    for name, parser in parsers().items():
        operands = [action.dest for action in parser._get_positional_actions()][:1]
        if name not in (*_NEVER_ENDING, "rebuild", "compact") and set(operands) <= given.keys():
            for each in [(), *itertools.product(*map(given.get, operands))]:
                yield f"{name} {each}", "".join(cli.run(name, *each)[1:]) + "".join(map(_content, each))


def _run(cli, *words):
    return " ".join(words), cli.text(*words) + "".join(map(_content, words[1:2]))


def _content(name):
    with suppress(OSError, ValueError):
        path = Path(name)
        raw = [file.read_bytes() for file in (path, *path.rglob("*")) if file.is_file()]
        return b"".join(gzip.decompress(each) if each[:2] == b"\x1f\x8b" else each for each in raw).decode(
            "latin-1"
        )
    return ""


def of_tools(data, queries, urls, *, public=True):
    if not find_spec("mcp"):
        return []
    from mcp.server.mcpserver.exceptions import ToolError

    from onefold.mcp_server import build_server

    async def ask(tools):
        answers, given = [], {"query": queries, "url": urls}
        for tool in await tools.list_tools():
            (name,) = tool.input_schema["required"]
            options = {"other": urls[0], "explain": True}
            extras = [{}, *({key: options[key]} for key in options.keys() & tool.input_schema["properties"])]
            for value, extra in itertools.product(given[name], extras):
                try:
                    answer = await tools.call_tool(tool.name, {name: value} | extra)
                except ToolError as error:
                    answer = error
                answers.append((f"{tool.name} {value} {extra}", str(answer)))
        return answers

    with Store(data) as store:
        return asyncio.run(ask(build_server(store, Searcher(store), public=public)))


def of_files(data):
    """Every file's bytes, and all that the store holds in compressed form."""
    for file in data.rglob("*"):
        if file.is_file():
            yield file.name, file.read_bytes().decode("latin-1")
    with Store(data) as store, store.read() as tables:
        yield "bodies", str([tables.body(key) for key in tables.bodies.keys()])  # noqa: SIM118
        yield "documents", str([tables.document(key) for key in tables.documents.keys()])  # noqa: SIM118
    with lmdb.open(str(data / "store.lmdb"), subdir=False, max_dbs=128) as env, env.begin() as txn:
        for name in list(txn.cursor().iternext(values=False)):
            for value in txn.cursor(env.open_db(name, txn)).iternext(keys=False):
                if (start := value.find(zstandard.FRAME_HEADER)) >= 0:
                    with suppress(zstandard.ZstdError):
                        unpacked = zstandard.ZstdDecompressor().decompressobj().decompress(value[start:])
                        yield name.decode(), unpacked.decode("latin-1")
