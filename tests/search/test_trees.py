"""The light import of Whoosh leaves the rest of a program as it was."""

import subprocess
import sys

SCRIPT = """
import sys
import onefold.search.searcher
print([name for name in ("asyncio", "ssl", "urllib.request", "cached_property") if name in sys.modules])

import urllib.request
from whoosh.query import terms
print(urllib.request.Request.__name__, "kettles" in terms.variations("kettle"))
"""


def test_what_was_left_out_is_there_when_it_is_needed():
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], text=True) == "[]\nRequest True\n"
