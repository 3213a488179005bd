"""Packs a small data folder of the current format, for `test_format.py` to open in every later version.

python -m tests.store.make_folder
"""

import tarfile
import tempfile
from contextlib import chdir
from pathlib import Path

from onefold.store.store import FORMAT
from tests.commands import stock
from tests.folder import Folder
from tests.site import Site


def packed_folder(version):
    return Path(__file__).resolve().with_name(f"format-{version}.tar.xz")


def _portable(member):
    if member.name.endswith("lock"):
        return None
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def main():
    target = packed_folder(FORMAT)
    with Site() as site, tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        folder = Folder(Path("data"))
        folder.crawl(stock(site))
        folder.override("pin", site.url("/kettle-copy"))
        with tarfile.open(target, "w:xz") as archive:
            archive.add(folder.path, filter=_portable)
    print(f"Wrote {target.name}, {target.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
