"""Responses that reach a folder with no server, as an import's do."""

from onefold.crawler.content.manager import read
from onefold.crawler.content.options import ReadOptions
from onefold.crawler.messages import Response
from onefold.run.crawling.wiring import adoption_of
from onefold.run.folder import open_run


def page_at(url, markup, time=1):
    headers = [("Content-Type", "text/html; charset=utf-8")]
    return Response(url, time, 200, headers=headers, body=markup.encode())


def ingest(folder, responses, fold_now=lambda: False):
    with open_run(folder.path, None, "import") as run:
        adoption = adoption_of(run)
        for response in responses:
            reading = read(response, ReadOptions.of(run.config.crawl))
            adoption.adopt(adoption.captures.keep(response, reading, imported=True), response, reading)
            if fold_now():
                run.detector.fold()
        run.settle()


def families(folder, prefix=""):
    """Each family's representatives in order, with what sets them apart."""
    with folder.tables() as tables:

        def url(member):
            return tables.pages[tables.clusters[member.cluster].members[0]].url.removeprefix(prefix)

        return [
            {url(each): each.difference for each in family.members} for family in tables.families.values()
        ]
