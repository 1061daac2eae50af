"""Websocket frames for the usual case."""

from websockets.frames import Frame, Opcode


def text_frame(message: bytes) -> bytes:
    return Frame(Opcode.TEXT, message).serialize(mask=False)
