"""The files in which terminals remember their players."""

import stat

import pytest

from astragal_terminal.identity import claim, folder_for


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "players"


def remembered(folder, room=None, name=None, warn=pytest.fail):
    with claim(folder, room, name, warn) as identity:
        return identity.guest.tokens.get("guest:1")


def remember_two(folder, names=(None, None)):
    with claim(folder, None, names[0], pytest.fail) as one, claim(folder, None, names[1], pytest.fail) as two:
        one.remember("guest:1", "first", "both")
        two.remember("guest:1", "second", "both")
        two.remember("guest:1", "second", "own")


def test_a_player_in_use_is_not_given_out_twice(folder):
    remember_two(folder)
    with claim(folder, "both", None, pytest.fail) as one, claim(folder, "both", None, pytest.fail) as two:
        assert (one.guest.tokens, two.guest.tokens) == ({"guest:1": "first"}, {"guest:1": "second"})
        assert remembered(folder, "both") is None


def test_the_room_and_the_name_choose_the_player(folder):
    remember_two(folder, names=("Ada", "Bob"))
    assert remembered(folder) == "first"
    assert remembered(folder, "own") == "second"
    assert remembered(folder, "both", "bob") == "second"
    assert remembered(folder, "both", "Cy") is None


def test_only_the_owner_may_read_them(folder):
    remember_two(folder)
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert {stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()} == {0o600}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_reads_the_same(folder, encoding):
    remember_two(folder)
    path = folder / "1.json"
    path.write_text(f"\n{path.read_text()}\n\n", encoding=encoding, newline="\r\n")
    assert remembered(folder) == "first"


@pytest.mark.parametrize("content", [b"", b'{"tokens": "fir', b"\xff\x00\xfe", b"[]", b'{"tokens": 7}'])
def test_a_damaged_file_is_reported_and_kept(folder, content):
    folder.mkdir()
    (folder / "1.json").write_bytes(content)
    warnings = []
    assert remembered(folder, warn=warnings.append) is None
    assert len(warnings) == 1 and "1.json is damaged" in warnings[0]
    assert (folder / "1.damaged").read_bytes() == content


def test_play_goes_on_where_nothing_can_be_written(folder):
    folder.touch()
    warnings = []
    with claim(folder / "server", None, "Ada", warnings.append) as identity:
        identity.remember("guest:1", "token", "room")
    assert len(warnings) == 1 and "will not be remembered" in warnings[0]


def test_each_server_has_its_own_folder():
    assert folder_for("localhost:8000") == folder_for("ws://127.0.0.1:8000/ws")
    others = ["localhost:8000", "localhost:8001", "https://localhost:8000", "localhost:8000/../.."]
    assert len({folder_for(address) for address in others}) == 4
    assert len({folder_for(address).parent for address in others}) == 1
