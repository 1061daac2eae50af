import msgspec
import pytest
from msgspec.structs import replace

from astragal.room.state import FORMAT, Lineup, Score, Standing, State, decode_state, encode_state

BEFORE = State(FORMAT, 1, 0.5, Lineup("waiting", (None,)))
CHANGED = {
    "lineup": Lineup("playing", ()),
    "scores": (Score("a", 1, False, False),),
    "gear": msgspec.Raw(b"[]"),
}


@pytest.mark.parametrize("field", Standing.__struct_fields__)
def test_a_change_of_the_standing_is_stored(field):
    after = replace(BEFORE, **{field: CHANGED[field]})
    rest, standing = encode_state(after, BEFORE)
    assert field.encode() not in rest
    assert decode_state(rest, standing) == decode_state(rest, standing, BEFORE) == after


def test_a_standing_that_stays_is_stored_again_only_after_an_older_format():
    before = replace(BEFORE, **CHANGED)
    after = replace(before, seq=2)
    rest, standing = encode_state(after, before)
    assert standing == b""
    assert decode_state(rest, standing, before) == after
    assert decode_state(*encode_state(after, replace(before, format=1))) == after
