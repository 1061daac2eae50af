"""The usual websocket frame, without the generality that makes `websockets` slow for it.

That is a whole text message in one frame. Every other frame still goes through the library, and
tests/api/test_frames.py holds the two to the same results. `apply_mask` is below its public interface.
"""

import struct

from websockets.frames import apply_mask  # type: ignore[attr-defined]

_WHOLE_TEXT = 0x81
_MASKED = 0x80
_TWO_BYTES, _EIGHT_BYTES = 126, 127
_short_head = struct.Struct("!BB").pack
_medium_head = struct.Struct("!BBH").pack
_long_head = struct.Struct("!BBQ").pack
_long_size = struct.Struct("!Q").unpack_from


def text_frame(message: bytes) -> bytes:
    size = len(message)
    if size >= 1 << 16:
        return _long_head(_WHOLE_TEXT, _EIGHT_BYTES, size) + message
    if size >= _TWO_BYTES:
        return _medium_head(_WHOLE_TEXT, _TWO_BYTES, size) + message
    return _short_head(_WHOLE_TEXT, size) + message


def first_frame(data: bytes, start: int, max_size: int) -> tuple[int, bytes | None]:
    """Where the client's frame at `start` ends, and its message if it is a whole text.

    The end is `start` while the frame is incomplete. One that is bound to be refused ends with the data.
    """
    have = len(data)
    try:
        size, mask_at = data[start + 1] ^ _MASKED, start + 2
        if size == _TWO_BYTES:
            size, mask_at = data[mask_at] * 256 + data[mask_at + 1], mask_at + 2
        elif size == _EIGHT_BYTES:
            size, mask_at = _long_size(data, mask_at)[0], mask_at + 8
        elif size > _EIGHT_BYTES:
            return have, None
    except (IndexError, struct.error):
        return start, None
    if size > max_size:
        return have, None
    end = mask_at + 4 + size
    if have < end:
        return start, None
    if data[start] != _WHOLE_TEXT:
        return end, None
    return end, apply_mask(data[mask_at + 4 : end], data[mask_at : mask_at + 4])
