import hiredis
import pytest

from astragal.store import link
from astragal.store.rooms import Commit, _plain_commit


@pytest.mark.parametrize(
    "command",
    [("PING",), ("SET", "zoë", b""), ("EVALSHA", 0, -12, b"\r\n$1\r\n", b"x" * 5000, b"y" * 5000)],
    ids=lambda command: command[0],
)
def test_a_command_is_packed_as_hiredis_packs_it(command):
    assert link.pack(link.Words.of(command)) == hiredis.pack_command(command)


def test_a_plain_commit_has_the_words_of_any_other_command():
    commit = Commit(b"parent", b"version", 12, b"update", b"state" * 1000, b"")
    expected = ("commit", b"parent", b"version", 12, b"update", b"state" * 1000)
    assert _plain_commit(commit) == link.Words.of(expected)
