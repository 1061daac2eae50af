import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from astragal.redis.errors import Damaged
from astragal.room.errors import Unsupported
from astragal.services.archive.packing import pack, unpack
from astragal.store.rooms import Entry
from astragal.store.whole import WholeRoom
from tests.support.archive import whole_game

PIECES = [
    b'"a":',
    b'"type":',
    b'"',
    b"[",
    b",",
    b"\n",
    b"12345678",
    b"1.5",
    b'"a":"0f3c"',
    b'"a":"e19b"',
    b"x" * 40,
    b"\0",
    b"\x1f",
    b"\xff",
]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=20).map(b"".join), min_size=1, max_size=5))
def test_any_history_comes_back_byte_for_byte(updates):
    room = WholeRoom(
        b"{}", b"{}", b"", [Entry(seq, b"%016x" % seq, u) for seq, u in enumerate(updates, 1)], 5
    )
    assert unpack(*pack(room), 5) == room


def test_a_damaged_or_newer_room_is_refused():
    head, history = pack(WholeRoom(b"{}", b"{}", b"", [Entry(1, b"0", b"1\n[]\n")]))
    for damaged in ((head[:4], history), (head, history[:-20]), (b"", history)):
        with pytest.raises(Damaged):
            unpack(*damaged, 5)
    with pytest.raises(Unsupported, match="format 200"):
        unpack(b"\xc8" + head[1:], history, 5)


async def test_a_move_of_ur_takes_under_28_bytes(idle_node):
    node = await idle_node(None)
    room = await node.context.store.whole.read(await whole_game(node, random.Random(1)))
    head, history = pack(room)
    assert unpack(head, history, room.expiry) == room
    assert len(head) < 800
    assert len(history) < 600 + 28 * len(room.history)
