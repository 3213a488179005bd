"""The names that a user of Onefold meets: commands, flags, routes, JSON fields, settings and Python names.

`documented.txt` holds those that the latest release's user docs show. CHECKOUT holds that release:

    python -m tests.onefold.surface CHECKOUT > tests/onefold/documented.txt
"""

import http.client
import json
import os
import re
import subprocess
import sys
import tempfile
from contextlib import chdir, closing
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from tests.commands import stock
from tests.site import Site
from tests.store.releases import Release

PYTHON = [sys.executable, "-P"]
_NOT_FOR_USERS = ("architecture.md", "figures.md", "test-data.md")
_MAPS = {"cpu", "skipped", "states", "reasons", "shares"}  # their keys are data
_PAGES = """/ /clusters /clusters.csv /overrides /unlock /stats /rules /audit /audit.csv /urls /urls.csv
/fixes /changes /review /queries /payloads /opensearch.xml /widget.js /health /api/clusters /api/stats
/api/rules /api/audit /api/urls /api/fixes /api/changes /api/review"""
_PYTHON_NAMES = """
import inspect, json, msgspec, onefold
from onefold.config.loading import Config

def settings(kind, table):
    if isinstance(kind, msgspec.inspect.StructType):
        names[f"settings {table}".strip()] = [field.encode_name for field in kind.fields]
        for field in kind.fields:
            settings(field.type, f"{table}.{field.encode_name}".lstrip("."))
    for inner in ("item_type", "value_type"):
        settings(getattr(kind, inner), table) if hasattr(kind, inner) else None
    for inner in getattr(kind, "types", ()):
        settings(inner, table)

names = {"python onefold": onefold.__all__}
settings(msgspec.inspect.type_info(Config), "")
for name in onefold.__all__:
    names[f"python {name}"] = [each for each in dir(getattr(onefold, name)) if each[0] != "_"]
for name, method in inspect.getmembers(onefold.Onefold, inspect.isfunction):
    if name == "__init__" or name[0] != "_":
        names[f"python Onefold.{name}"] = [
            each.name if each.kind == each.KEYWORD_ONLY else f"{each.name}@{at}"
            for at, each in enumerate(inspect.signature(method).parameters.values())
        ]
print(json.dumps(names))
"""


def surface(run, release, site):
    """The names by where they stand. `run(*arguments)` gives a command's output."""
    data = ("--data", str(release.data))
    commands = re.findall(r"^  (\w+)  +[A-Z]", run("--help"), re.M)
    return {
        "commands": commands,
        **{f"flags {name}": re.findall(r"^  (--[\w-]+)", run(name, "-h"), re.M) for name in commands},
        **dict(_json_of_commands(lambda *arguments: run(*arguments, "--json", *data), release.url)),
        **dict(_routes(data, release.url)),
        "json crawl": list(_fields(json.loads(run("crawl", stock(site), "--json")))),
        **json.loads(_output(*PYTHON, "-c", _PYTHON_NAMES)),
    }


def _fields(value, name=""):
    if isinstance(value, dict) and name not in _MAPS:
        for inner_name, inner in value.items():
            yield inner_name
            yield from _fields(inner, inner_name)
    elif isinstance(value, list):
        for inner in value:
            yield from _fields(inner)


def _json_of_commands(run, url):
    plain = (
        "rebuild",
        "urls",
        "clusters",
        "rules",
        "stats",
        "audit",
        "fixes",
        "changes",
        "review",
        "queries",
    )
    commands = {
        **{name: [name] for name in (*plain, "check", "compact")},
        "search": ["search", "kettle"],
        "why": ["why", url("/kettle")],
        "why of a predicted URL": ["why", url("/kettle?utm_source=mail")],
        "why of two": ["why", url("/kettle"), url("/kettle-copy")],
        "why of two that differ": ["why", url("/kettle"), url("/teapot")],
        "pin": ["pin", url("/cup")],
        "export": ["export", "out.jsonl"],
        "export to CSV": ["export", "out.csv"],
        "export to WARC": ["export", "out.warc.gz"],
    }
    outputs = {name: run(*arguments) for name, arguments in commands.items()}
    outputs["exported rows"] = Path("out.jsonl").read_text()
    for name, output in outputs.items():
        yield f"json {name}", list(_fields(list(map(json.loads, output.splitlines()))))
    yield "csv columns", Path("out.csv").read_text().partition("\n")[0].split(",")


def _routes(data, url):
    command = [*PYTHON, "-m", "onefold", "serve", "--port", "0", "--json", *data]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"ONEFOLD_TOKEN": "t"}) as server:
        try:
            yield from _answers(urlsplit(json.loads(server.stdout.readline())["url"]).netloc, url)
        finally:
            server.kill()


def _answers(host, url):
    def send(method, path, fields):
        with closing(http.client.HTTPConnection(host, timeout=60)) as connection:
            query, form = (urlencode(fields), None) if method == "GET" else ("", urlencode(fields))
            headers = {"Content-Type": "application/x-www-form-urlencoded", "Authorization": "Bearer t"}
            connection.request(method, f"{path}?{query}", form, headers)
            response = connection.getresponse()
            return response.status, response.headers.get_content_type(), response.read()

    one = {"url": url("/kettle")}
    cluster = {"id": json.loads(send("GET", "/api/clusters", {})[2])[0]["cluster"]}
    requests = [
        *(("GET", path, {}) for path in _PAGES.split()),
        *(("GET", path, {"q": "kettle"}) for path in ("/api/search", "/api/suggest")),
        *(("GET", path, one) for path in ("/why", "/api/why", "/api/page", "/text", "/go")),
        *(("GET", path, cluster) for path in ("/cluster", "/api/cluster")),
        ("POST", "/api/overrides", one | {"kind": "pin"}),
    ]
    answered = []
    for method, path, fields in requests:
        status, media_type, body = send(method, path, fields)
        answered += [path] * (status < 400)
        if media_type == "application/json":
            yield f"json {path}", list(_fields(json.loads(body)))
    yield "routes", answered


def _output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def shown_in(text):
    """The names that a page of Markdown sets as code."""
    code = " ".join(re.findall(r"```.*?```|`[^`\n]+`", text, re.S))
    return {*re.findall(r"--[\w-]+|(?<![\w/])/[\w./]*", code), *re.findall(r"\w+", code)}


def main():
    checkout = Path(sys.argv[1]).resolve()
    os.environ["PYTHONPATH"] = str(checkout)
    pages = [page for page in checkout.glob("docs/*.md") if page.name not in _NOT_FOR_USERS]
    shown = shown_in("\n".join(page.read_text() for page in [checkout / "README.md", *pages]))
    shown |= set(re.findall(r"(\w+) = ", (checkout / "config.toml").read_text()))
    with Site() as site, tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        release = Release(Path(scratch), version=2)
        names = surface(lambda *words: _output(*PYTHON, "-m", "onefold", *words), release, site)
    for place, found in sorted(names.items()):
        if documented := sorted({name for name in found if name.partition("@")[0] in shown}):
            print(f"{place}:", *documented)


if __name__ == "__main__":
    main()
