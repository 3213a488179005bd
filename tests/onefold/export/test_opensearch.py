"""Publishing to a real OpenSearch. ONEFOLD_OPENSEARCH names a conda prefix that holds one."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from onefold.export.remote import RemoteIndex
from onefold.store.errors import OnefoldError
from tests.commands import Commands, stock
from tests.site import prose

SETTINGS = """
discovery.type: single-node
network.host: 127.0.0.1
http.port: {port}
transport.port: 0
path.data: {scratch}/data
path.logs: {scratch}/logs
cluster.routing.allocation.disk.threshold_enabled: false
"""


@pytest.fixture(scope="module")
def opensearch():
    if not os.environ.get("ONEFOLD_OPENSEARCH"):
        pytest.skip("ONEFOLD_OPENSEARCH is not set")
    prefix = Path(os.environ["ONEFOLD_OPENSEARCH"])
    home = prefix / "libexec/opensearch"
    (home / "plugins").mkdir(exist_ok=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as scratch:
        config = shutil.copytree(home / "config", Path(scratch, "config"))
        (config / "opensearch.yml").write_text(SETTINGS.format(port=port, scratch=scratch))
        (config / "jvm.options").write_text(
            "-Xms256m\n-Xmx256m\n-XX:+UseSerialGC\n-XX:TieredStopAtLevel=1\n"
            + "".join(
                line
                for line in (home / "config/jvm.options").open()
                if "javaagent" in line or "--add-" in line
            )
        )
        for path in (scratch, *Path(scratch).rglob("*")) if user else ():
            shutil.chown(path, user)
        environment = {"OPENSEARCH_PATH_CONF": str(config), "OPENSEARCH_JAVA_HOME": str(prefix / "lib/jvm")}
        with subprocess.Popen([home / "bin/opensearch"], env=os.environ | environment, user=user) as server:
            try:
                _wait_for(server, f"http://127.0.0.1:{port}")
                yield f"http://127.0.0.1:{port}"
            finally:
                server.terminate()


def _wait_for(server, origin):
    deadline = time.monotonic() + 240
    while server.poll() is None and time.monotonic() < deadline:
        try:
            return RemoteIndex(f"{origin}/none", {}).call("GET", allow=404)
        except OnefoldError:
            time.sleep(0.5)
    pytest.fail("OpenSearch did not start")


def test_the_index_stays_equal_to_the_canonicals(opensearch, site, folder, capsys):
    onefold, index = Commands(folder.path, capsys), RemoteIndex(f"{opensearch}/pages", {})

    def found(query):
        hits = index.call("POST", "/_search", {"query": query, "size": 100}).body["hits"]["hits"]
        return {hit["_source"]["url"] for hit in hits}

    def publish():
        summary = onefold.json("publish", index.url)
        assert found({"match_all": {}}) == folder.canonicals()
        return summary["written"], summary["removed"]

    long = site.page(f"/{'long/' * 3}{'x' * 700}", f"Самовар \x7f {prose(9)}", title="Long")
    folder.crawl(stock(site), long)
    assert publish()[0] == 4
    assert found({"match": {"text": "самовар"}}) == found({"term": {"url": long}}) == {long}
    assert found({"match": {"passages.text": "vinegar"}}) == {site.url("/kettle")}
    assert found({"range": {"changed": {"gte": "now-1h"}}}) == folder.canonicals()
    assert publish() == (0, 0)

    site.add("/teapot", status=410)
    folder.crawl(refresh=True)
    folder.override("pin", site.url("/kettle-edited"))
    assert publish() == (1, 2)

    index.call("DELETE")
    index.call("PUT", body={"settings": {"number_of_shards": 2}})
    assert publish()[0] == 3  # its removals now meet documents that are not there

    index.call("PUT", "/_settings", {"index.blocks.write": True})
    folder.override("pin", site.url("/kettle-edited"), undo=True)
    outcome = onefold.run("publish", index.url)
    assert outcome.code == 1
    assert "cluster_block_exception" in outcome.err
    index.call("PUT", "/_settings", {"index.blocks.write": False})
    assert publish() == (1, 1)


def test_what_was_published_after_a_backup_goes_when_that_is_restored(opensearch, site, folder, capsys):
    onefold, index = Commands(folder.path, capsys), RemoteIndex(f"{opensearch}/restored", {})
    folder.crawl(stock(site))
    shutil.copytree(folder.path, "backup")
    folder.crawl(site.page("/offer", title="Offer"))
    onefold.text("publish", index.url)
    shutil.rmtree(folder.path)
    shutil.move("backup", folder.path)
    folder.crawl(site.page("/later", title="Later"))
    assert onefold.json("publish", index.url)["removed"] >= 1
    hits = index.call("POST", "/_search", {"size": 100}).body["hits"]["hits"]
    assert {hit["_source"]["url"] for hit in hits} == folder.canonicals()
