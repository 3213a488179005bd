import pytest

from onefold.crawler.render.graphql import is_persisted, is_query


@pytest.mark.parametrize(
    ("text", "only_reads"),
    [
        ("{ page }", True),
        ("#graphql\n query Page { page }", True),
        ('\ufeff, query ($a: In = {b: 1}) @cached { find(word: "mutation }") { mutation } }', True),
        ('fragment F on Page { title } """ mutation """ query { page { ...F } } # mutation', True),
        ("#graphql\n mutation { drop }", False),
        ("query A { a } mutation B { drop }", False),
        ('{ a(b: "\\"") } mutation { drop }', False),
        ('{ a(b: """ \\""" { """) } mutation { drop }', False),
        ("# {\rmutation { drop }", False),
        ("subscription { news }", False),
        ("DELETE FROM pages", False),
        ("query tuning", False),
        ("", False),
    ],
)
def test_only_a_document_of_queries_is_a_query(text, only_reads):
    assert is_query({"query": text}) == only_reads


def test_a_record_with_an_id_is_no_persisted_query():
    assert [is_persisted(sent) for sent in ({"id": 5}, {"id": "ab", "variables": {}})] == [False, True]
