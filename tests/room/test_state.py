import msgspec
import pytest
from msgspec.structs import replace

from astragal.room.state import FORMAT, ColdState, Score, Seating, State, decode_state, encode_state

BEFORE = State(FORMAT, 1, 0.5, Seating("waiting", (None,)))
CHANGED = {
    "seating": Seating("playing", ()),
    "scores": (Score("a", 1, False, False),),
    "gear": msgspec.Raw(b"[]"),
}


@pytest.mark.parametrize("field", ColdState.__struct_fields__)
def test_a_change_of_the_cold_state_is_stored(field):
    after = replace(BEFORE, **{field: CHANGED[field]})
    hot, cold = encode_state(after, BEFORE)
    assert field.replace("seating", "lineup").encode() not in hot
    assert decode_state(hot, cold) == decode_state(hot, cold, BEFORE) == after


def test_a_cold_state_that_stays_is_stored_again_only_after_an_older_format():
    before = replace(BEFORE, **CHANGED)
    after = replace(before, seq=2)
    hot, cold = encode_state(after, before)
    assert cold == b""
    assert decode_state(hot, cold, before) == after
    assert decode_state(*encode_state(after, replace(before, format=1))) == after
