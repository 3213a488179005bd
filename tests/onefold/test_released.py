"""What the release's user docs show goes on working, unless the changelog gives the upgrade step."""

from contextlib import suppress
from pathlib import Path

from onefold.cli import main
from tests.onefold.surface import shown_in, surface
from tests.store.releases import Release


def test_every_documented_name_is_still_there(tmp_path, site, capsys):
    def run(*arguments):
        with suppress(SystemExit):  # which is how --help ends
            assert main(list(arguments)) == 0, capsys.readouterr().err
        return capsys.readouterr().out

    changelog = (Path(__file__).parents[2] / "CHANGELOG.md").read_text()
    breaks = changelog.partition("### Breaks")[2].partition("\n#")[0].splitlines()
    gone = shown_in("\n".join(row.split("|")[1] for row in breaks if row.startswith("|") and " gone" in row))
    today, missing = surface(run, Release(tmp_path, version=2), site), {}
    for line in Path(__file__).with_name("documented.txt").read_text().splitlines():
        place, _, names = line.partition(": ")
        if lost := set(names.split()) - set(today.get(place, ())) - gone:
            missing[place] = sorted(lost)
    assert missing == {}
