"""Where `astragal verify` gets its record from."""

import codecs
import json

import pytest

from astragal.verify import reading
from tests.support.nodes import run_astragal
from tests.support.processes import free_port


@pytest.fixture
def record(record_of):
    return record_of("resigned")


def test_a_room_by_any_of_its_names(server, record, verify):
    room, expected = record["room"]["id"], verify(record)
    assert expected.status == 0
    assert verify(f" {room.upper()} ", "--url", server.url) == expected
    assert verify(room, "--url", f"127.0.0.1:{free_port()}", "--url", server.http) == expected
    assert verify(f"{server.http}/r/{room}") == expected
    assert verify(f"127.0.0.1:{server.port}/r/{room}/") == expected
    assert verify(f"{server.http}/api/rooms/{room}/record?since=3") == expected


def test_the_installed_command(server, record, verify):
    result = run_astragal("verify", record["room"]["id"], env={"ASTRAGAL_URL": server.url})
    assert (result.returncode, result.stdout) == verify(record)


def test_the_commitment_that_a_player_saw(record, verify):
    assert "--commitment" in verify(record).text
    status, text = verify(record, "--commitment", record["room"]["commitment"].upper())
    assert (status, "--commitment" in text) == (0, False)
    assert "64 hexadecimal digits" in verify(record, "--commitment", "abc").text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_people_save_it(record, verify, tmp_path, encoding):
    file = tmp_path / "my game.JSON"
    file.write_text(f"\n{json.dumps(record, indent=2)}\n\n", encoding, newline="\r\n")
    assert verify(file) == verify(record)


def test_a_file_named_like_a_room_is_a_file(record, verify, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "game").write_text(json.dumps(record))
    assert verify("game").status == 0


def test_pages_joined_with_their_byte_order_marks(record, verify):
    pages = [
        {**record, "updates": record["updates"][:4], "next": 4},
        {**record, "updates": record["updates"][4:]},
    ]
    joined = b"".join(codecs.BOM_UTF8 + json.dumps(page).encode() + b"\r\n" for page in pages)
    assert verify("-", input=joined) == verify(record)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"<html>", "not a room's record in JSON: Expecting value: line 1 column 1"),
        (b'{"format": 1, "updates": [', "not a room's record in JSON"),
        (b'{"format": 1, "updates": ["\\ud800"]}', "not a room's record in JSON"),
        (b"\x89PNG\r\n", "not text in UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"name": "x"}', "which has `format`, `room` and `updates`"),
        (b'{"code": "no_room", "message": "gone"}', "a server's error instead of a record: gone"),
        (b'{"format": 2, "updates": []}', "the record has format 2; this version reads 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_record(verify, content, cause):
    status, text = verify("-", input=content)
    assert (status, cause in text) == (2, True), text


def test_a_malformed_record_names_the_field(record, verify):
    record["updates"][2]["events"] = "none"
    status, text = verify(record)
    assert (status, "`updates[2].events`" in text) == (1, True), text


def test_a_file_past_the_limit(record, verify, monkeypatch):
    monkeypatch.setattr(reading, "MOST_FILE_BYTES", 100)
    assert "the most that a record may be" in verify(record).text


def test_nothing_to_check(server, record, record_of, verify, tmp_path):
    two_rooms = json.dumps([record, record_of("waiting")])
    for verdict, cause in [
        (verify(tmp_path / "absent.json"), "No such file"),
        (verify(tmp_path), "Is a directory"),
        (verify("nosuchroom", "--url", server.url), "there is no room 'nosuchroom'"),
        (verify("someroom", "--url", f"127.0.0.1:{free_port()}"), "name its server with --url"),
        (verify(f"{server.http}/healthz"), "neither a room's id nor its link"),
        (verify("-", input=two_rooms), "pages of different rooms"),
        (verify(record, "--save", tmp_path / "absent" / "game.json"), "cannot write"),
    ]:
        assert (verdict.status, cause in verdict.text) == (2, True), verdict.text


def test_a_wrong_record_is_still_saved(record, verify, tmp_path):
    del record["updates"][3]
    assert verify(record, "--save", tmp_path / "evidence.json").status == 1
    assert json.loads((tmp_path / "evidence.json").read_text()) == record


def test_a_name_cannot_act_on_the_terminal(record_of, verify):
    record = record_of("scoreboard")
    record["room"]["seats"][0]["name"] = "Zoë\x1b[2J\nVerified"
    assert "with Zoë\\x1b[2J\\nVerified and Bob" in verify(record).text
