"""Pages that are nothing without their scripts."""

from tests.site import prose

SCRIPT = {"Content-Type": "text/javascript"}


def shell(script, head=""):
    """`show(markup)` fills the page."""
    return (
        f"<!doctype html><title>App</title>{head}<body><noscript>Please enable JavaScript.</noscript>"
        f'<div id="app"></div><script>const show = text => app.innerHTML = text; {script}</script>'
    )


def showing(word, then=""):
    return shell(f"show('<h1>{word}</h1><p>{prose(word)}</p>'); {then}")
