"""The addresses at which the real sites and the live sites are served."""

import os

_PATHS = {
    "pydocs": "",
    "mirror": "mirror/python/",
    "postgres": "",
    "rust": "",
    "java": "",
    "wiki": "",
    "git": "",
}
_LIVE = ("blog", "app", "intranet", "shop")
LIVE_PORT = 8482
_MORE = {"docs": 1, "lists": 4, "book": 5, "jobs": 6}
MORE_PORT = 8483


def port():
    return int(os.environ.get("REALWEB_PORT", "8480"))


def seeds():
    return {name: f"http://127.0.1.{n}:{port()}/{path}" for n, (name, path) in enumerate(_PATHS.items(), 1)}


def live_seeds():
    return {name: f"http://127.0.3.{n}:{LIVE_PORT}/" for n, name in enumerate(_LIVE, 1)}


def more_seeds():
    return {name: f"http://127.0.4.{n}:{MORE_PORT}/" for name, n in _MORE.items()}
