"""What release e0a60b7 offered goes on working."""

from contextlib import suppress
from pathlib import Path

from onefold.cli import main
from tests.onefold.surface import surface
from tests.store.format_1 import Release


def test_every_released_name_is_still_there(tmp_path, site, capsys):
    def run(*arguments):
        with suppress(SystemExit):  # which is how --help ends
            assert main(list(arguments)) == 0, capsys.readouterr().err
        return capsys.readouterr().out

    released = set(Path(__file__).with_name("released.txt").read_text().splitlines())
    assert sorted(released - surface(run, Release(tmp_path), site)) == []
