"""Our short cut for text frames against the library that handles all the others."""

import random

import pytest
from websockets.frames import Frame, Opcode

from astragal.api.ws.frames import first_frame, text_frame

SIZES = [0, 1, 125, 126, 127, 128, 65_535, 65_536, 70_000]


@pytest.mark.parametrize("size", SIZES)
def test_a_text_is_framed_as_the_library_frames_it(size):
    message = b"x" * size
    assert text_frame(message) == Frame(Opcode.TEXT, message).serialize(mask=False)


@pytest.mark.parametrize("size", SIZES)
def test_a_text_that_the_library_masked_is_read_back(size):
    message = random.Random(size).randbytes(size)
    sent = Frame(Opcode.TEXT, message).serialize(mask=True)
    assert first_frame(b"abc" + sent + b"def", 3, 70_000) == (3 + len(sent), message)


@pytest.mark.parametrize("size", [0, 5, 200, 66_000])
def test_an_incomplete_frame_is_waited_for(size):
    sent = Frame(Opcode.TEXT, b"x" * size).serialize(mask=True)
    for cut in {*range(min(16, len(sent))), len(sent) - 1}:
        assert first_frame(sent[:cut], 0, 70_000) == (0, None)


@pytest.mark.parametrize(
    "frame",
    [
        Frame(Opcode.PING, b"a"),
        Frame(Opcode.BINARY, b"a"),
        Frame(Opcode.CONT, b"a"),
        Frame(Opcode.TEXT, b"a", fin=False),
    ],
)
def test_any_other_frame_is_left_whole_for_the_library(frame):
    sent = frame.serialize(mask=True)
    assert first_frame(sent + b"next", 0, 100) == (len(sent), None)


def test_a_frame_that_must_be_refused_is_not_waited_for():
    too_large = Frame(Opcode.TEXT, b"x" * 500).serialize(mask=True)[:8]
    unmasked = Frame(Opcode.TEXT, b"x" * 50).serialize(mask=False)[:8]
    assert first_frame(too_large, 0, 100) == first_frame(unmasked, 0, 100) == (8, None)
