import hiredis
import pytest

from astragal.store import link


@pytest.mark.parametrize(
    "command",
    [("PING",), ("SET", "zoë", b""), ("EVALSHA", 0, -12, b"\r\n$1\r\n", b"x" * 5000, b"y" * 5000)],
    ids=lambda command: command[0],
)
def test_a_command_is_packed_as_hiredis_packs_it(command):
    assert link.pack(link.Words.of(command)) == hiredis.pack_command(command)
