"""The packed folders that the releases wrote: format 1 by e0a60b7, and format 2 by 667016b."""

import json
import tarfile

from tests.store.make_folder import packed_folder


class Release:
    """Unpacks the folder as `data` in a directory, and gives what the release said of it."""

    def __init__(self, directory, version=1):
        self._directory, self.version = directory, version
        with tarfile.open(packed_folder(version)) as archive:
            archive.extraction_filter = getattr(tarfile, "tar_filter", None)
            archive.extractall(directory)
        self.data = directory / "data"
        self.origin = self.report("stats")[0]["seeds"][0].rstrip("/")

    def report(self, command):
        return list(map(json.loads, (self._directory / f"{command}.jsonl").read_text().splitlines()))

    def url(self, path):
        return self.origin + path
