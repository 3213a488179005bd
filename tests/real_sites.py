"""The addresses at which `realweb up` serves the real sites."""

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


def port():
    return int(os.environ.get("REALWEB_PORT", "8480"))


def seeds():
    return {name: f"http://127.0.1.{n}:{port()}/{path}" for n, (name, path) in enumerate(_PATHS.items(), 1)}
