"""Runs the command line as a user does, in this process or in one of its own."""

import json
import subprocess
import sys
from contextlib import contextmanager
from typing import NamedTuple

from onefold.cli import main
from tests.site import prose

ONEFOLD = [sys.executable, "-m", "onefold"]


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


class Commands:
    """Adds --data to every command."""

    def __init__(self, data, capsys):
        self._data, self._capsys = data, capsys

    def run(self, command, *arguments):
        code = main([command, "--data", str(self._data), *map(str, arguments)])
        return Outcome(code, *self._capsys.readouterr())

    def text(self, *arguments):
        outcome = self.run(*arguments)
        assert outcome.code == 0, outcome.err
        return outcome.out

    def rows(self, *arguments):
        return [json.loads(line) for line in self.text(*arguments, "--json").splitlines()]

    def json(self, *arguments):
        (only,) = self.rows(*arguments)
        return only

    def refusal(self, code, *arguments):
        """The one line of a command that must fail with this exit code."""
        outcome = self.run(*arguments)
        assert (outcome.code, outcome.out) == (code, "")
        (line,) = outcome.err.splitlines()
        return line


@contextmanager
def started(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*ONEFOLD, *map(str, arguments)], **pipes | options) as process:
        try:
            yield process
        finally:
            process.kill()


def stock(site):
    """Fills a site with one page under five URLs, one other page and one URL of each other fate."""
    copies = ["/kettle-copy", "/kettle-edited", "/old", "/kettle?utm_source=mail"]
    others = ["/teapot", "/missing", "/private/x", "/hidden"]
    site.add("/robots.txt", "User-agent: *\nDisallow: /private/", headers={"Content-Type": "text/plain"})
    text = f"A copper kettle sings. {prose('kettle', 240)}"
    site.page("/kettle", text, title="Kettle")
    site.page("/kettle-copy", text, title="Kettle")
    names_kettle = '<link rel="canonical" href="/kettle">'
    site.page("/kettle-edited", f"{text} Descale with vinegar.", title="Kettle", head=names_kettle)
    site.redirect("/old", "/kettle")
    site.page("/teapot", f"A china teapot waits for the kettle. {prose('teapot')}", title="Teapot")
    site.page("/hidden", head='<meta name="robots" content="noindex">')
    return site.page("/", title="Home", links=["/kettle", *copies, *others])
