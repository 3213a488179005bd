from onefold.search.reports.clusters import ClusterFilter, cluster_detail, cluster_list
from onefold.search.reports.why import why
from tests.site import prose


def test_clusters_and_their_members_come_in_pages(folder, site):
    paths = [
        f"/{name}-{copy}" for name, size in {"oak": 2, "elm": 4, "ash": 3}.items() for copy in "abcd"[:size]
    ]
    for path in paths:
        site.page(path, prose(path[:4]), title=path[1:4])
    folder.crawl(site.page("/", links=paths), config="[dedup]\npredict = false")
    with folder.tables() as tables:
        listed = cluster_list(tables, ClusterFilter(), limit=2, offset=1, duplicates=1)
        assert listed.total == 3
        assert [(row.title, row.size, len(row.duplicates)) for row in listed.clusters] == [
            ("ash", 3, 1),
            ("oak", 2, 1),
        ]
        detail = cluster_detail(tables, why(tables, site.url("/elm-a")).cluster, limit=2, offset=2)
        assert (detail.size, detail.reasons, detail.hosts) == (4, {"checksum": 3}, [site.host])
        assert (detail.representative.rank, [member.rank for member in detail.members]) == (1, [3, 4])
        assert {member.via for member in detail.members} == {detail.representative.url}
        assert [cluster_detail(tables, typed) for typed in ("", "none", "x" * 600, "\udcff")] == [None] * 4


def test_a_redirect_that_leads_to_no_page_says_where_it_leads(folder, site):
    folder.crawl(site.page("/", links=[site.redirect("/moved", "/lost")]))
    with folder.tables() as tables:
        story = why(tables, site.url("/moved"))
    assert story.summary.startswith(f"It redirects to {site.url('/lost')}")
    assert story.summary.endswith("the server answered 404 Not Found.")
