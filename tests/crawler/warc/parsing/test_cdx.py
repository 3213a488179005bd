import gzip
import hashlib
import json

import pytest

from onefold.crawler.warc.parsing.cdx import BadLine, read_index
from onefold.store.errors import UsageError
from tests.archives import sha1

URL, STAMP, DIGEST = "http://site.test/a,b", "20240101000000", sha1(b"kettle")[5:]
HEADER = " CDX N b a m s k r M S V g\n"
ROW = f"test,site)/a,b {STAMP} {URL} text/html 200 {DIGEST} - - 10 0 x.warc.gz\n"
FIELDS = {"url": URL, "mime": "text/html", "digest": f"sha1:{DIGEST}"}

FORMS = {
    "usual": HEADER + ROW,
    "no header": ROW,
    "wget": f" CDX a b a m s k r M V g u\n{URL} {STAMP} {URL} text/html 200 {DIGEST} - - 0 x <urn:x>\n",
    "other order": f"CDX k a b\n{DIGEST} {URL} {STAMP}\n",
    "title and empty rows": f"My crawl\n\n{HEADER}\n{ROW}\n\n",
    "tabs": (HEADER + ROW).replace(" ", "\t"),
    "commas": f'CDX,N,b,a,m,s,k\n"x",{STAMP},"{URL}",text/html,200,{DIGEST}\n',
    "lower case": HEADER + ROW.lower(),
    "hexadecimal": ROW.replace(DIGEST, hashlib.sha1(b"kettle").hexdigest()),
    "cdxj": f'!meta 0 {{"format": "cdxj"}}\ntest,site)/a {STAMP}000 {json.dumps(FIELDS)}\n',
    "json lines": json.dumps(FIELDS | {"timestamp": STAMP}),
    "json table": f'[["timestamp","original","digest"],\n["{STAMP}","{URL}","{DIGEST}"]]',
}
SAVINGS = {
    "plain": str.encode,
    "gzipped": lambda text: gzip.compress(text.encode()),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
}


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "index").write_bytes(content)
        return list(read_index(tmp_path / "index"))

    return read


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_entry(read, form, saving):
    [entry] = read(SAVINGS[saving](FORMS[form]))
    assert (entry.url, entry.time, entry.is_revisit) == (URL, 1704067200, False)
    assert entry.digest.value == hashlib.sha1(b"kettle").digest()


def test_a_bad_line_is_named_and_a_revisit_is_marked(read):
    _, bad, again = read(f"{HEADER}{ROW}rubbish\n{ROW.replace('text/html', 'warc/revisit')}".encode())
    assert (bad, again.is_revisit) == (BadLine(3), True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"a shopping list\n" * 500, "not a WARC or ARC file, nor a CDX"),
        (b" CDX N b a m s\n", "no digest column"),
        (gzip.compress(ROW.encode())[:-12], "is damaged"),
    ],
)
def test_a_useless_file_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(UsageError, match=cause):
        read(content)
