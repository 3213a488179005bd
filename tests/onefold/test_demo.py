import json
import signal
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from onefold import Onefold, UsageError
from onefold.demo.launch import running_demo
from onefold.demo.site import QUERIES
from tests.commands import started


def test_the_site_holds_each_kind_of_duplicate(data):
    with running_demo(data) as demo:
        assert demo.crawl().ended == "finished"
    folder = Onefold(data)
    almanac, courier = demo.seeds
    fates = {row.url.removeprefix(almanac): row.reason or row.state for row in folder.urls()}
    expected = {
        "index.html": "checksum",
        "print/tides": "text",
        "pocket/tides": "declared",
        f"{courier}features/2031-lost-in-the-murk": "near",
        "tides": "redirect",
        "guides/tides?utm_source=newsletter": "predicted",
        "lights/north": "canonical",
        "lights/south": "canonical",
        "guides/lobster-pots": "http-404",
    }
    assert {path: fates[path] for path in expected} == expected
    stories = [folder.why(row.url) for row in folder.urls() if row.reason in ("predicted", "trap")]
    assert {story.rule.origin for story in stories} == {"tracking", "learned", "trap"}
    assert folder.compare(f"{almanac}lights/north", f"{almanac}lights/south").similarity > 0.8
    step, guide = folder.why(f"{almanac}pocket/tides").evidence[0], folder.why(f"{almanac}guides/tides")
    assert step.key == guide.checksum_id
    shelved = [folder.why(row.url) for row in folder.urls() if "?shelf=" in row.url]
    assert all(story.predictive_id == folder.why(story.canonical).predictive_id for story in shelved)
    tides, foghorn, lantern = (folder.search(query).hits for query in QUERIES)
    assert (tides[0].duplicate_count, len(lantern)) == (5, 2)
    assert (foghorn[0].url, foghorn[0].matched_url.startswith(courier)) == (f"{almanac}guides/fog", True)


def test_a_demos_folder_can_be_used_again(data):
    def rows():
        with running_demo(data) as demo:
            demo.crawl()
        return Onefold(data).urls()

    assert rows() == rows()


def test_any_other_folder_is_left_alone(site, data):
    Onefold(data).crawl(site.page("/"))
    before = (data / "store.lmdb").read_bytes()
    with pytest.raises(UsageError, match="Name a new folder"), running_demo(data):
        pass
    assert (data / "store.lmdb").read_bytes() == before


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_the_command_serves_and_leaves_nothing_behind(site, ending):
    Path("config.toml").write_text(f'[crawl]\nseeds = ["{site.page("/")}"]\nmax_pages = 1\n')
    with started("demo", "--port", 0) as process:
        shown = ""
        while "Onefold is at" not in shown:
            line = process.stdout.readline()
            assert line, process.stderr.read()
            shown += line
        with build_opener(ProxyHandler({})).open(f"{line.split()[3]}api/search?q=foghorn") as answer:
            assert json.load(answer)["total"] == 1
        process.send_signal(ending)
        assert process.wait(30) == 0
    assert all(f"\n  {reason} " in shown for reason in ("checksum", "text", "near", "redirect", "declared"))
    assert site.requests == []
    assert not Path(shown.split("--data ")[1].split()[0]).exists()
    assert [path.name for path in Path().iterdir()] == ["config.toml"]
