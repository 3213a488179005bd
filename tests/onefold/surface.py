"""All that a user of Onefold can name: commands, flags, JSON fields, routes and Python names.

`released.txt` is this module's output for the release, whose source CHECKOUT holds:

    python -m tests.onefold.surface CHECKOUT > tests/onefold/released.txt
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
from tests.store.format_1 import Release

PYTHON = [sys.executable, "-P"]
_MAPS = {"cpu", "skipped", "hosts", "reasons"}  # their keys are data
_PAGES = """/ /clusters /clusters.csv /overrides /unlock /stats /rules /audit /audit.csv /urls /urls.csv
/opensearch.xml /robots.txt /static/layout.css /static/parts.css /static/pages.css /static/icon.svg"""
_PYTHON_NAMES = """
import inspect, onefold
for name in onefold.__all__:
    kind = getattr(onefold, name)
    print(name)
    for member in getattr(kind, "__struct_fields__", ()):
        print(f"{name}.{member}")
for name, method in inspect.getmembers(onefold.Onefold, inspect.isfunction):
    if name == "__init__" or not name.startswith("_"):
        for at, each in enumerate(inspect.signature(method).parameters.values()):
            place = "" if each.kind == each.KEYWORD_ONLY else f" at {at}"
            print(f"Onefold.{name}({each.name}{place}){' required' * (each.default is each.empty)}")
"""


def surface(run, release, site):
    """`run(*arguments)` gives a command's output."""
    data = ("--data", str(release.data))
    return {
        *_flags(run),
        *_json_of_commands(lambda *arguments: run(*arguments, "--json", *data), release.url),
        *_routes(data, release.url),
        *(f"json crawl {field}" for field in _fields(json.loads(run("crawl", stock(site), "--json")))),
        *(f"python {name}" for name in _output(*PYTHON, "-c", _PYTHON_NAMES).splitlines()),
    }


def _flags(run):
    for command in re.findall(r"^  (\w+)  +[A-Z]", run("--help"), re.M):
        yield from (
            f"flag {command} {flag}" for flag in re.findall(r"^  (--[\w-]+)", run(command, "-h"), re.M)
        )


def _fields(value, path=""):
    if isinstance(value, dict) and path.rpartition(".")[2] not in _MAPS:
        for name, inner in value.items():
            yield f"{path}.{name}"
            yield from _fields(inner, f"{path}.{name}")
    elif isinstance(value, list):
        for inner in value:
            yield from _fields(inner, f"{path}[]")


def _json_of_commands(run, url):
    commands = {
        **{name: [name] for name in ("rebuild", "urls", "clusters", "rules", "stats", "audit", "check")},
        "search": ["search", "kettle"],
        "why": ["why", url("/kettle-edited")],
        "why-predicted": ["why", url("/kettle?utm_source=mail")],
        "why-pair": ["why", url("/kettle"), url("/kettle-edited")],
        "pin": ["pin", url("/cup")],
        "split": ["split", url("/cup-copy"), "--undo"],
        "merge": ["merge", url("/cup"), url("/jug")],
        "export-csv": ["export", "out.csv"],
        "export-jsonl": ["export", "out.jsonl"],
        "export-warc": ["export", "out.warc.gz"],
        "export-against": ["export", "later.warc.gz", "--against", "out.warc.gz"],
        "import": ["import", "out.warc.gz"],
    }
    outputs = {name: run(*arguments) for name, arguments in commands.items()}
    outputs["rules-off"] = run("rules", "--off", json.loads(outputs["rules"].splitlines()[0])["id"])
    outputs["out.jsonl"] = Path("out.jsonl").read_text()
    for name, output in outputs.items():
        yield from (f"json {name} {field}" for field in _fields(list(map(json.loads, output.splitlines()))))
    header = Path("out.csv").read_text().partition("\n")[0]
    yield from (f"csv column {at} {name}" for at, name in enumerate(header.split(",")))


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

    one = {"url": url("/kettle-edited")}
    cluster = {"id": json.loads(send("GET", "/api/clusters", {})[2])[0]["cluster"]}
    requests = [
        *(("GET", path, {}) for path in _PAGES.split()),
        *(("GET", f"/api/{name}", {}) for name in ("clusters", "stats", "rules", "audit", "urls")),
        *(("GET", path, {"q": "kettle"}) for path in ("/", "/api/search")),
        *(("GET", path, one) for path in ("/why", "/api/why", "/text", "/go")),
        *(("GET", path, one | {"other": url("/kettle")}) for path in ("/why", "/api/why")),
        *(("GET", path, cluster) for path in ("/cluster", "/api/cluster")),
        *(("POST", path, one | {"kind": "pin"}) for path in ("/overrides", "/api/overrides")),
        *(("POST", path, {}) for path in ("/unlock", "/lock")),
    ]
    for method, path, fields in requests:
        status, media_type, body = send(method, path, fields)
        route = f"route {method} {path}({','.join(fields)})"
        yield f"{route} {status} {media_type}"
        if media_type == "application/json":
            yield from (f"{route} {field}" for field in _fields(json.loads(body)))


def _output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def main():
    os.environ["PYTHONPATH"] = str(Path(sys.argv[1]).resolve())
    with Site() as site, tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        names = surface(
            lambda *words: _output(*PYTHON, "-m", "onefold", *words), Release(Path(scratch)), site
        )
    print(*sorted(names), sep="\n")


if __name__ == "__main__":
    main()
